"""`export`: a namespace as JSON Lines. docs/guides/your-data.md describes the records."""

import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

from kgmem.beliefs.events import events_under
from kgmem.errors import ConflictError, InvalidInputError, NotFoundError
from kgmem.records import Message, Summary
from kgmem.store import archive, derived, namespaces
from kgmem.store.archive import SessionHead, StoredItem
from kgmem.store.graph import Graph, Run
from kgmem.validation import as_path
from kgmem.writer import Writer

File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]
Line: TypeAlias = dict[str, Any]

FORMAT = "kgmem-export"
VERSION = 1
# What follows from the order of the lines, or is derived again.
DERIVED_EVENT_FIELDS = ("serial", "fact_id", "position")


def export(writer: Writer, target: File) -> int:
    with _spool(target) as spool:
        if isinstance(target, str | os.PathLike):
            _spare_a_better_backup(writer, as_path(target))
        while (count := writer.backend.database.write(partial(_write_all, writer, spool))) is None:
            writer.finish_forgetting()
        return count


def _spare_a_better_backup(writer: Writer, path: Path) -> None:
    if not (path.is_file() and path.stat().st_size):
        return
    if writer.namespace not in namespaces.names(writer.graph):
        raise NotFoundError(
            f"There is no namespace {writer.namespace!r}, so {path} was left as it is. Check the name."
        )
    if namespaces.state_of(writer.graph).unfinished == "restore":
        raise ConflictError(
            f"The namespace {writer.namespace!r} is only partly restored, so {path} was left as it is. "
            "Finish the restore, or export to a new file."
        )


def _write_all(writer: Writer, spool: IO[bytes], run: Run) -> int | None:
    """Gives the number of records, or None if the namespace is half forgotten."""
    graph = Graph(run, writer.namespace, writer.backend.current.generation)
    state = namespaces.hold(graph)  # so that the file shows one moment
    if state and state.unfinished == "forget":
        return None
    spool.seek(0)
    spool.truncate()
    header = {"format": FORMAT, "version": VERSION, "settings": asdict(namespaces.settings_of(graph))}
    _write(spool, header | {"derived": sorted(derived.state_of(graph).done)})
    count = 0
    if state is not None:  # else there was nothing to lock, and a first write may be under way
        for line in _lines(graph):
            _write(spool, line)
            count += 1
    _write(spool, {"type": "end", "records": count})
    return count


def _lines(graph: Graph) -> Iterator[Line]:
    for stored in archive.contents(graph):
        if isinstance(stored, SessionHead):
            line = _line("session", stored.session, without=("messages",))
            yield line | {"recorded_at": stored.recorded_at, "digest": stored.digest}
        elif isinstance(stored, Summary):
            yield _line("summary", stored)
        else:
            yield _item_line(stored)
    for predicate in archive.predicates(graph):
        yield {"type": "predicate", **predicate._asdict()}
    for event in sorted(events_under(graph, [""]), key=lambda event: event.serial):
        yield _line("event", event, without=DERIVED_EVENT_FIELDS)
    for id in archive.tombstones(graph):
        yield {"type": "tombstone", "id": id}


def _item_line(stored: StoredItem) -> Line:
    if isinstance(stored.item, Message):
        line = _line("message", stored.item, without=("before", "after"))
        line |= {"position": stored.position, "source": stored.source}
        line |= {"unread": stored.unread, "pinned": stored.pinned, "trusted": stored.trusted}
    else:
        line = _line("document", stored.item)
    mentions = [{"name": name.text, "type": name.type} for name in stored.names]
    return line | {"recorded_at": stored.recorded_at, "mentions": mentions, "digest": stored.digest}


def _line(type: str, record: Any, without: tuple[str, ...] = ()) -> Line:
    line = {"type": type, **asdict(record)}
    for name in without:
        del line[name]
    return line


def _write(file: IO[bytes], record: Line) -> None:
    file.write(json.dumps(record, ensure_ascii=False, default=datetime.isoformat).encode() + b"\n")


@contextmanager
def _spool(target: File) -> Iterator[IO[bytes]]:
    """A scratch file that becomes the target once whole, so a failure never spoils an earlier export."""
    try:
        if isinstance(target, str | os.PathLike):
            path = Path(os.path.realpath(as_path(target)))  # `resolve` raises no OSError on a loop
            with suppress(FileNotFoundError):
                path.stat()
            if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
                with path.open("wb") as device, _spool(device) as spool:
                    yield spool
                return
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".kgmem-") as folder:
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as spool:
                    yield spool
                    spool.flush()
                    os.fsync(spool.fileno())
                Path(spool.name).replace(path)
        elif hasattr(target, "write"):
            with tempfile.TemporaryFile() as spool:
                yield spool
                spool.seek(0)
                _copy(spool, target)
        else:
            raise InvalidInputError(f"export takes a path or an open file, not {type(target).__name__}.")
    except OSError as error:
        raise InvalidInputError(
            f"Cannot write the export to {target}: {error.strerror or error}. Choose another place."
        ) from None


def _copy(spool: IO[bytes], target: Any) -> None:
    if isinstance(target, io.TextIOBase) or hasattr(target, "encoding"):
        # Escaped, since the file may have been opened in any encoding.
        target.writelines(json.dumps(json.loads(line)) + "\n" for line in spool)
    else:
        shutil.copyfileobj(spool, target)
