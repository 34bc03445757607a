"""What release 0.1.0 did to make export.jsonl, with the files laid out at FOLDER. Never make that again."""

import json
import zipfile

FOLDER = "/srv/misread"
LOG = "7f3c1a52-9b1e-4c55-8d0a-2e6f4b7a9c10"
CHAT = "0b9d6c1e-52a7-4f38-9e44-6a1c8d2f7b35"


def slack(seconds, user, text, **more):
    return {"type": "message", "user": user, "text": text, "ts": f"{1710410400 + seconds}.000100"} | more


def claude(number, parent, sender, text):
    return {
        "uuid": f"{CHAT[:-1]}{number}",
        "parent_message_uuid": f"{CHAT[:-1]}{parent}" if parent else "00000000-0000-4000-8000-000000000000",
        "sender": sender,
        "text": text,
        "created_at": f"2024-03-14T10:0{number}:00Z",
    }


def chat(*lines):
    return [{"role": ("user", "assistant")[n % 2], "content": line} for n, line in enumerate(lines)]


FILES = {
    "sent-by.csv": (
        "Date Sent,Sent By,Message\n"
        "2024-03-14 10:00,Ana,I live in Oslo.\n2024-03-14 10:01,Bo,ok\n"
        "2024-03-14 10:02,Ana,pin 4417\n2024-03-14 10:03,Ana,ok\n"
    ),
    "replies.csv": (
        "timestamp,message,response\n"
        "2024-03-15 09:10,Where is the spare key?,Under the fern.\n"
        "2024-03-15 09:00,Which tide suits?,The morning one.\n"
    ),
    "dotted.csv": (
        "date,time,speaker,text\n"
        "2024-03-16,18.45,Cy,See you at the slip.\n2024-03-16,18.50,Di,The gate code is 9021.\n"
    ),
    "diary.csv": "Date Sent,Sent By,Message\n2024-03-17 10:00,Eve,My tax return was late.\n",
    "house.txt": "Plumber: Dan fixed the boiler\nSafe: behind the painting\nBins: go out on Friday\n",
    "db.md": "# Shop\n\npostgres://app:Zk4mQ9vTx2@db.example/shop\n\n# Mail\n\nsmtp://bo:Qp7wE3rTy8@mail.example\n",
    f"logs/{LOG}/tool-results/grep.txt": "src/tide.py:12: def high_water():\n",
    "undated.json": chat("I work at Fjordline. See redis://app:Hn5bV8cXz1@cache.example", "Noted."),
}
ZIPS = {
    "slack.zip": {
        "users.json": [{"id": "U1", "name": "fay", "real_name": "Fay"}, {"id": "U2", "real_name": "Gus"}],
        "general/2024-03-14.json": [
            slack(0, "U1", "I live in Ghent."),
            slack(60, "U2", "I am allergic to sesame."),
            slack(120, "U2", "I work at Tidewater."),
            slack(180, "U2", "<@U1> the alarm is 7788"),
        ],
        "yard/2024-03-14.json": [slack(5, "U1", "The crane comes on Monday.")],
        "zinc/2024-03-14.json": [slack(9, "U2", "Anodes are ordered.")],
    },
    "claude.zip": {
        "conversations.json": [
            {
                "uuid": CHAT,
                "name": "Pets",
                "created_at": "2024-03-14T10:00:00Z",
                "chat_messages": [
                    claude(1, 0, "human", "Name my pet."),
                    claude(2, 1, "assistant", "What kind is it?"),
                    claude(3, 2, "human", "I have a parrot."),
                    claude(4, 2, "human", "I have a tortoise."),
                ],
            }
        ]
    },
    "two.zip": {
        "ana/chat.json": chat("hi", "Hello!", "My cat is Mo."),
        "bo/chat.json": chat("hi", "Hello!", "My dog is Rex."),
    },
}
FORGOTTEN_WORDS = ["4417", "spare key", "9021", "painting", "Qp7wE3rTy8", "7788"]


def _text(content):
    return content if isinstance(content, str) else json.dumps(content)


def lay_out(folder):
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(_text(content))
    for name, members in ZIPS.items():
        with zipfile.ZipFile(folder / name, "w") as archive:
            for member, content in members.items():
                archive.writestr(member, _text(content))


def import_all(memory, folder):
    """Release 0.1.0 read a table with no known speaker only if it was named."""
    return [memory.ingest(path) for path in (*sorted(folder.glob("*.csv")), folder)]


def decide(memory):
    for fact in memory.facts():
        if fact.value in ("Ghent", "Fjordline", "Oslo"):
            memory.retract(fact.id, reason="Not so.")
        elif fact.value == "sesame":
            memory.forget(fact_id=fact.id)
    memory.forget(session_id="diary")
    for message in memory.messages():
        if any(word in message.text for word in FORGOTTEN_WORDS):
            memory.forget(message_id=message.id)
    for document in memory.documents():
        if any(word in document.text for word in FORGOTTEN_WORDS):
            memory.forget(document_id=document.id)
