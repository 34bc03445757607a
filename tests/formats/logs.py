"""Builds the histories of coding agents and chat assistants."""

import json
from datetime import UTC, datetime, timedelta

JANUARY, MARCH, JUNE = (datetime(2026, month, 5, 9, tzinfo=UTC) for month in (1, 3, 6))
TRACEBACK = """collected 12 items
Traceback (most recent call last):
  File "/yard/billing/numbers.py", line 9, in allot
    raise ex.with_traceback(None)
psycopg.errors.UniqueViolation: duplicate key value violates unique constraint "invoice_no_key"
DETAIL:  Key (no)=(41) already exists.
"""
NO_PARENT = "00000000-0000-4000-8000-000000000000"


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def said(session):
    return [message.text for message in session.messages if message.is_speech]


def speech(session):
    return [(message.role, message.text) for message in session.messages if message.is_speech]


def code_log(*records, session="s1", start=JANUARY):
    """Claude Code's, a minute a record."""
    common = {"sessionId": session, "cwd": "/yard", "gitBranch": "main"}
    dated = [{"timestamp": (start + timedelta(minutes=n)).isoformat()} for n in range(len(records))]
    return lines(*(common | date | record for date, record in zip(dated, records, strict=True)))


def code_steps(*contents, **options):
    """Claude Code's, of prompts and lists of parts, each following the one before."""
    records, parent = [], None
    for number, content in enumerate(contents):
        is_users = isinstance(content, str) or content[0]["type"] == "tool_result"
        records.append((user if is_users else assistant)(f"u{number}", parent, content))
        parent = f"u{number}"
    return code_log(*records, **options)


def user(uuid, parent, content, **more):
    return {"type": "user", "uuid": uuid, "parentUuid": parent, "message": {"content": content}, **more}


def assistant(uuid, parent, content, **more):
    return user(uuid, parent, content, **more) | {"type": "assistant"}


def use(name, id="t1", **arguments):
    return {"type": "tool_use", "id": id, "name": name, "input": arguments}


def result(text, id="t1"):
    return {"type": "tool_result", "tool_use_id": id, "content": text}


def command(name, arguments=""):
    return f"<command-name>/{name}</command-name>\n<command-args>{arguments}</command-args>"


def uuid7(at):
    time = f"{int(at.timestamp() * 1000):012x}"
    return f"{time[:8]}-{time[8:]}-7000-8000-000000000000"


def rollout(*records, start=JANUARY, step=20):
    """Codex's, with `step` seconds between records."""
    dated = [{"timestamp": (start + timedelta(seconds=n * step)).isoformat()} for n in range(len(records))]
    return lines(*(date | record for date, record in zip(dated, records, strict=True)))


def header(id, at=JANUARY, **more):
    return {"type": "session_meta", "payload": {"id": id, "timestamp": at.isoformat(), **more}}


def event(type, **payload):
    return {"type": "event_msg", "payload": {"type": type, **payload}}


def item(type, **payload):
    return {"type": "response_item", "payload": {"type": type, **payload}}


def exchange(prompt, reply="Noted."):
    """Each is logged twice."""
    return [
        item("message", role="user", content=[{"type": "input_text", "text": prompt}]),
        event("user_message", message=prompt),
        event("agent_message", message=reply),
        item("message", role="assistant", content=[{"type": "output_text", "text": reply}]),
    ]


def rollback(turns):
    return event("thread_rolled_back", num_turns=turns)


def claude_export(*turns, id="c1"):
    """Each turn is its uuid, its parent's, the sender, the content and perhaps a dict of other keys."""
    messages = []
    for number, (uuid, parent, sender, content, *more) in enumerate(turns):
        at = (JANUARY + timedelta(minutes=number)).isoformat()
        turn = {"uuid": uuid, "parent_message_uuid": parent, "sender": sender, "created_at": at}
        messages.append(turn | {"content": content} | dict(*more))
    return json.dumps([{"uuid": id, "chat_messages": messages}])


def chatgpt_export(*turns, id="g1"):
    """Each turn is its role, its recipient and its text."""
    nodes = {}
    for number, (role, recipient, text) in enumerate(turns):
        message = {"author": {"role": role}, "recipient": recipient, "content": {"parts": [text]}}
        message["create_time"] = JANUARY.timestamp() + number
        nodes[f"n{number}"] = {"parent": f"n{number - 1}", "message": message}
    return json.dumps([{"id": id, "mapping": nodes, "current_node": f"n{len(turns) - 1}"}])
