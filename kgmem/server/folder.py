"""The files of one local server."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True, slots=True)
class State:
    """What the last start left. It is only a hint: every part is checked before use."""

    bolt_port: int = 0
    http_port: int = 0
    pid: int = 0  # recorded once the server is ready
    supervisor_pid: int = 0
    memory_mb: int = 0


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = path / "control.lock"
        self.password = path / "password"
        self.configuration = path / "conf" / "neo4j.conf"
        self.rebuild_lock = path / "rebuild.lock"
        self.data = path / "data"
        self.users = self.data / "databases" / "system"
        self.log = path / "logs" / "console.log"
        self.previous_log = path / "logs" / "console.log.1"
        self.state = path / "state.json"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.configuration.parent.mkdir(exist_ok=True)
        self.log.parent.mkdir(exist_ok=True)

    def store_bytes(self) -> int:
        """Of the graph and its indexes, without the transaction logs."""
        size = 0
        for path in (self.data / "databases" / "neo4j").rglob("*"):
            with suppress(OSError):  # an index replaces its files as it goes
                size += path.stat().st_size
        return size

    def read_state(self) -> State:
        try:
            stored = dict(json.loads(read(self.state)))
            return State(**{key: int(value) for key, value in stored.items()})
        except (ValueError, TypeError):
            return State()

    def write_state(self, state: State) -> None:
        write(self.state, json.dumps(asdict(state)))


def read(path: Path) -> str:
    """A file's text; a missing file is empty."""
    try:
        return path.read_text("utf-8", errors="replace")
    except FileNotFoundError:
        return ""


def write(path: Path, text: str) -> None:
    """Replaces a file whole, with one that only the user can read."""
    draft = path.with_name(path.name + ".new")
    with os.fdopen(os.open(draft, os.O_CREAT | os.O_WRONLY | os.O_TRUNC, 0o600), "wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
