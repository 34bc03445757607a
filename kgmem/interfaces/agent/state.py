"""The small files that hooks keep in kgmem's home. None holds a word of a conversation."""

import hashlib
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kgmem.errors import KgmemError
from kgmem.settings import home_dir

_LONGEST_REASON = 500


def folder() -> Path:
    return home_dir() / "agent"


def name_for(*parts: object) -> str:
    """A file's name that no outside text can steer."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def read(path: Path) -> dict[str, Any]:
    """A file that is missing or damaged is empty."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}


def write(path: Path, content: Mapping[str, Any]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    replace(path, json.dumps(content).encode())


def replace(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Whole or not at all, whoever else writes it and wherever this process is killed."""
    draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}.part")
    try:
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(content)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def note(what: str, **details: object) -> None:
    """Record the latest event, capture or failure, for `kgmem agent status`."""
    with suppress(OSError):
        write(folder() / f"last-{what}.json", {"at": now(), **details})


def note_failure(doing: str, error: BaseException | str) -> None:
    reason = str(error) if isinstance(error, KgmemError | str) else f"{type(error).__name__}: {error}"
    note("failure", doing=doing, reason=reason[:_LONGEST_REASON])


def last(what: str) -> dict[str, Any] | None:
    return read(folder() / f"last-{what}.json") or None


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
