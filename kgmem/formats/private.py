"""Leaves out of a coding agent's log what stands in <private> tags."""

import re
from dataclasses import replace
from typing import Any

from kgmem.formats.reread import formerly, read_from
from kgmem.records import Message

# In backticks, a tag alone is someone talking about it.
_TAG = re.compile(r"`</?private>`|<(/?)private>", re.IGNORECASE)


def without_private(message: Message) -> Message:
    text = _public_part(message.text, typed=message.role == "user")
    calls = tuple(map(_public_values, message.tool_calls))
    if (text, calls) == (message.text, tuple(message.tool_calls)):
        return message
    return read_from(replace(message, text=text, tool_calls=calls), formerly(message) or [message])


def public_title(title: object) -> str | None:
    """It may be the first prompt, cut short."""
    return _public_part(title, typed=True) if isinstance(title, str) else None


def _public_part(text: str, *, typed: bool) -> str:
    """In what a person `typed`, a tag that is never closed hides all the rest."""
    kept, kept_from, depth = [], 0, 0
    for tag in _TAG.finditer(text):
        if tag[1] == "":
            if not depth:
                kept.append(text[kept_from : tag.start()])
                kept_from = tag.start()
            depth += 1
        elif tag[1] and depth:
            depth -= 1
            kept_from = tag.end()
    if not kept:
        return text
    if not (depth and typed):
        kept.append(text[kept_from:])
    return "".join(kept).strip()


def _public_values(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public_values(each) for key, each in value.items()}
    return _public_part(value, typed=False) if isinstance(value, str) else value
