"""Conversations as files, and what a memory holds of them."""

import io
import json
import zipfile
from itertools import cycle

GREETING = ["hi", "Hello! How can I help you today?"]


def chat_bytes(lines, **columns):
    """The user and the assistant take turns. Each of `columns` has a value for each line."""
    turns = []
    for number, (role, line) in enumerate(zip(cycle(["user", "assistant"]), lines)):
        turns.append({"role": role, "content": line} | {key: own[number] for key, own in columns.items()})
    return json.dumps(turns).encode()


def saved(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def conversations(memory):
    """Each session's texts, sorted."""
    sessions = {}
    for session in memory.sessions():
        sessions[session.id] = [message.text for message in memory.messages(session.id)]
    return sorted(sessions.values())


def notes(memory):
    return sorted(document.text for document in memory.documents())


def exported(memory):
    memory.export(file := io.BytesIO())
    return file.getvalue()
