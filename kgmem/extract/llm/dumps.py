"""A folder of every reply, one JSON Lines file a session, from which extraction can be replayed."""

import hashlib
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from kgmem.errors import InvalidInputError
from kgmem.extract.llm.window import Known, Window
from kgmem.models.llm import Reply
from kgmem.protocols import Excerpt
from kgmem.records import Message


def dump_path(folder: Path, session_id: str) -> Path:
    """The hash keeps apart ids that differ only in case or in the characters left out."""
    readable = re.sub(r"[^a-z0-9]+", "-", session_id.lower())[:60].strip("-") or "session"
    return folder / f"{readable}-{_digest(session_id)}.jsonl"


def save(folder: Path, window: Window, replies: Sequence[Reply], used: Sequence[Reply]) -> None:
    """Append one reading of a window: every reply, and which of them were used. None was, if it failed."""
    saved = []
    for reply in replies:
        is_used = any(reply is one for one in used)  # not ==, since a retry may give the same reply
        saved.append(asdict(reply) | {"used": is_used})
    record = {
        "session_id": window.excerpt.session_id,
        "earlier": _digests(window.earlier),
        "turns": _digests(window.turns),
        "known_facts": window.known,
        "replies": saved,
    }
    with dump_path(folder, window.excerpt.session_id).open("ab", buffering=0) as file:
        file.write(f"{json.dumps(record, ensure_ascii=False)}\n".encode())  # one write, so lines never mix


def load(folder: Path, excerpt: Excerpt) -> tuple[Window, list[Reply]] | None:
    """The last good reading of the excerpt's first messages. They are known by content, as ids may differ."""
    path = dump_path(folder, excerpt.session_id)
    if not path.exists():
        return None
    best, best_has_context = None, False
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        try:
            record = json.loads(line)
            window = Window(excerpt, len(record["turns"]), [Known(*fact) for fact in record["known_facts"]])
            used = [Reply(**reply) for reply in record["replies"] if reply.pop("used")]
            if used and record["turns"] == _digests(window.turns):
                has_context = record["earlier"] == _digests(window.earlier)
                if has_context or not best_has_context:
                    best, best_has_context = (window, used), has_context
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InvalidInputError(
                f"Line {number} of {path} is not from a dump; remove that line."
            ) from None
    return best


def _digests(messages: Sequence[Message]) -> list[str]:
    return [_digest(json.dumps([message.role, message.speaker, message.text])) for message in messages]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
