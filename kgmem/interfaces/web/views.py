"""Records as the page takes them: JSON values, with long texts cut."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

MAX_CHARACTERS = 20_000
# The page shows none of these, and the first two can be megabytes long.
_LEFT_OUT = {"metadata", "tool_calls", "before", "after", "messages", "path", "signals", "sources"}


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def view(value: object) -> Any:
    if is_dataclass(value):
        shown = (field.name for field in fields(value) if field.name not in _LEFT_OUT)
        return {"kind": type(value).__name__.lower()} | {name: view(getattr(value, name)) for name in shown}
    if isinstance(value, Mapping):
        return {key: view(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [view(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return cut(value, MAX_CHARACTERS) if isinstance(value, str) else value
