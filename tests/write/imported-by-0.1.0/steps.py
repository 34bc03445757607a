"""What release 0.1.0 did to make export.jsonl, with the files laid out at FOLDER. Never make that again."""

import io
import json
import shutil
import zipfile
from pathlib import Path

FOLDER = "/srv/imports"


def chat(*lines):
    return json.dumps(
        [{"role": ("user", "assistant")[n % 2], "content": line} for n, line in enumerate(lines)]
    )


CHATS = {
    "ana/chat.json": ["hi", "Hello! How can I help?", "My cat is Mo."],
    "bo/chat.json": ["hi", "Hello! How can I help?", "pin 4417", "My dog is Rex."],
    "cy/chat.json": ["hi", "Hello! How can I help?", "The spare key is under the tall fern."],
    "secret.json": ["Where is the safe?", "Behind the painting in the hall."],
}
PACKED = {
    "talks/packed.json": chat("The boiler code is zq81, keep it safe.", "Noted.", "Thanks a lot."),
    "talks/gone.json": chat("Tell me about my tax return for last year.", "It was late."),
    "notes/bins.md": "# Glass\n\nFridays.\n\n# Paper\n\nMondays.\n",
}
STREAMS = [chat("piped", "Indeed.", "Again."), "# Piped\n\nA note from a pipe.\n"]
FORGOTTEN_TEXTS = ["pin 4417", "The boiler code is zq81, keep it safe.", "Mondays."]
FORGOTTEN_SESSIONS_WITH = ["tall fern", "Behind the painting", "tax return"]


def lay_out(folder):
    shutil.copytree(Path(__file__).with_name("files"), folder / "files")
    for name, lines in CHATS.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(chat(*lines))
    with zipfile.ZipFile(folder / "export.zip", "w") as archive:
        for name, content in PACKED.items():
            archive.writestr(name, content)


def import_all(memory, folder):
    reports = [memory.ingest(folder)]
    reports += [memory.ingest(io.BytesIO(stream.encode())) for stream in STREAMS]
    return reports


def forget_some(memory):
    for message in memory.messages():
        if message.text in FORGOTTEN_TEXTS:
            memory.forget(message_id=message.id)
        elif any(words in message.text for words in FORGOTTEN_SESSIONS_WITH):
            memory.forget(session_id=message.session_id)
    for document in memory.documents():
        if document.text in FORGOTTEN_TEXTS:
            memory.forget(document_id=document.id)
