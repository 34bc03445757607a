"""The events that Claude Code and Codex send, and the reply that both take."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from kgmem.errors import InvalidInputError

START, PROMPT, STOP, END = "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"

# Past 10,000 characters Claude Code, and past 10,000 bytes Codex, shows only a part of the text.
MAX_BYTES = 9_500

_TAG = "kgmem-hook"  # the readers of both agents' logs leave such a block out
_OWN_TAG = re.compile(rf"<(?=\W*{_TAG})", re.IGNORECASE)


class Event(NamedTuple):
    name: str
    session_id: str
    folder: Path
    transcript: Path | None
    source: str  # of a start: startup, resume, clear or compact
    prompt: str
    is_subagents: bool


def parse(payload: bytes) -> Event:
    try:
        fields = json.loads(payload.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(f"The event on standard input is not JSON: {error}.") from None
    if not isinstance(fields, dict):
        raise InvalidInputError("The event on standard input is not a JSON object.")
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    if not texts.get("hook_event_name"):
        raise InvalidInputError("The event on standard input has no hook_event_name.")
    folder = Path(texts.get("cwd", "")).absolute()
    transcript = texts.get("transcript_path")
    return Event(
        name=texts["hook_event_name"],
        session_id=texts.get("session_id", ""),
        folder=folder,
        transcript=folder / Path(transcript).expanduser() if transcript else None,
        source=texts.get("source", ""),
        prompt=texts.get("prompt", ""),
        is_subagents=bool(texts.get("agent_id")),
    )


def marked(text: str) -> str:
    return f"<{_TAG}>\n{_OWN_TAG.sub('&lt;', text)}\n</{_TAG}>"


def reply(event: Event, text: str) -> str:
    return json.dumps({"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}})
