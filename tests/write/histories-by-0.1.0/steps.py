"""What release 0.1.0 did to make export.jsonl, with the files laid out at FOLDER. Never make that again."""

import shutil
from pathlib import Path

FOLDER = "/srv/histories"
# Each turn that holds one of these, in its text or in a tool call, was forgotten.
FORGOTTEN = ("heron", "Zk4mQ9vTx2")
FORGOTTEN_YESES = {"rolled-back": 0, "kept": 1}  # which "Yes." of each session


def lay_out(folder):
    shutil.copytree(Path(__file__).with_name("files"), folder, dirs_exist_ok=True)


def forget_some(memory):
    for message in memory.messages():
        if any(word in f"{message.text} {message.tool_calls}" for word in FORGOTTEN):
            memory.forget(message_id=message.id)
    for session_id, which in FORGOTTEN_YESES.items():
        yeses = [message for message in memory.messages(session_id) if message.text == "Yes."]
        memory.forget(message_id=yeses[which].id)
