"""The transcripts that hooks have been told of, and how much of each is stored.

Every event names its transcript, and every capture takes all that have grown. So a stop that was killed, or
that never came, loses nothing.
"""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kgmem.interfaces.agent import state
from kgmem.interfaces.agent.opt_out import is_off
from kgmem.interfaces.agent.projects import Project, project_of
from kgmem.interfaces.agent.store_settings import store_name

KEPT_SECONDS = 30 * 24 * 3600

_HEAD_BYTES = 1_000_000
_FOLDER = re.compile(rb'"cwd": ?("(?:[^"\\\n]|\\.){1,4096}")')


class Transcript(NamedTuple):
    path: Path
    began_in: Path
    project: Project
    store: str

    def stamp(self) -> list[object] | None:
        """Changes when there is more to store. None while there is nothing to read."""
        try:
            file = self.path.stat()
        except OSError:
            return None
        if not file.st_size:
            return None
        return [file.st_size, file.st_mtime_ns, self.store, self.project.namespace]

    def is_waiting(self) -> bool:
        stamp = self.stamp()
        stored = state.read(_record(self.path, "stored")).get("stamp")
        return stamp not in (None, stored) and not is_off(self.project, self.began_in)

    def mark_stored(self, stamp: list[object] | None) -> None:
        state.write(_record(self.path, "stored"), {"stamp": stamp})


def watch(path: Path, folder: Path) -> Transcript | None:
    """Note a transcript for capture. None if its conversation has ever been in a project that opted out."""
    record, off = _record(path, "json"), _record(path, "off")
    known = _load(record)
    # As in an import, a conversation belongs where it began: the agent's folder moves with each `cd`.
    began_in = first_folder(path)
    if known and not began_in:
        transcript = known._replace(store=store_name())
    else:
        transcript = Transcript(path, began_in or folder, project_of(began_in or folder), store_name())
    if off.exists() or is_off(project_of(folder), folder) or is_off(transcript.project, transcript.began_in):
        state.write(off, {})
        record.unlink(missing_ok=True)
        return None
    if transcript != known:
        root, namespace = transcript.project
        places = {"path": str(path), "began_in": str(transcript.began_in), "root": str(root)}
        state.write(record, places | {"namespace": namespace, "store": transcript.store})
    return transcript


def watched() -> Iterator[Transcript]:
    for record in sorted(_folder().glob("*.json")):
        if transcript := _load(record):
            yield transcript


def waiting() -> list[Transcript]:
    """Those with turns that this store lacks."""
    store = store_name()
    return [transcript for transcript in watched() if transcript.store == store and transcript.is_waiting()]


def tidy() -> None:
    """Drop what is kept of conversations long over, but never a transcript that still waits."""
    needed = set()
    for transcript in watched():
        if transcript.is_waiting() or _is_recent(transcript.path):
            needed.add(_record(transcript.path, "json").stem)
    for path in [*_folder().glob("*"), *state.folder().glob("given/*"), *state.folder().glob("*.part")]:
        if path.stem not in needed and path.suffix != ".off" and not _is_recent(path):
            path.unlink(missing_ok=True)


def _is_recent(path: Path) -> bool:
    with suppress(OSError):
        return time.time() - path.stat().st_mtime < KEPT_SECONDS
    return False


def first_folder(path: Path) -> Path | None:
    with suppress(OSError, ValueError):
        if path.is_file():
            with path.open("rb") as file:
                found = _FOLDER.search(file.read(_HEAD_BYTES))
            if found and (folder := Path(json.loads(found[1]))).is_absolute() and folder.is_dir():
                return folder
    return None


def _load(record: Path) -> Transcript | None:
    kept = state.read(record)
    with suppress(KeyError, TypeError):
        project = Project(Path(kept["root"]), kept["namespace"])
        return Transcript(Path(kept["path"]), Path(kept["began_in"]), project, kept["store"])
    return None


def _record(path: Path, kind: str) -> Path:
    return _folder() / f"{state.name_for(str(path))}.{kind}"


def _folder() -> Path:
    return state.folder() / "transcripts"
