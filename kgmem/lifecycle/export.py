"""`export`: a namespace as JSON Lines. docs/your-data.md describes the records."""

import io
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import IO, Any, TypeAlias

from kgmem.beliefs.events import events_under
from kgmem.errors import InvalidInputError, NotFoundError
from kgmem.store import namespaces
from kgmem.store.graph import Graph, Row
from kgmem.store.namespaces import settings_of
from kgmem.store.rows import native, to_item, to_session
from kgmem.validation import as_path
from kgmem.writer import Writer

File: TypeAlias = str | os.PathLike[str] | IO[str] | IO[bytes]

FORMAT = "kgmem-export"
VERSION = 1
ITEMS_A_PAGE = 1_000


def export(writer: Writer, target: File) -> int:
    replaces = (
        isinstance(target, str | os.PathLike) and as_path(target).is_file() and as_path(target).stat().st_size
    )
    if replaces and writer.namespace not in namespaces.names(writer.graph):
        raise NotFoundError(
            f"There is no namespace {writer.namespace!r}, so {target} was left as it is. Check the name."
        )
    with _spool(target) as spool:

        def work(run: Callable[[str, Row], list[Row]]) -> int:
            graph = Graph(run, writer.namespace, writer.backend.current.generation)
            graph("namespaces.hold")  # so that the file shows one moment
            spool.seek(0)
            spool.truncate()
            _write(spool, {"format": FORMAT, "version": VERSION, "settings": asdict(settings_of(graph))})
            count = 0
            for record in _records(graph):
                _write(spool, record)
                count += 1
            _write(spool, {"type": "end", "records": count})
            return count

        return writer.backend.database.write(work)


def _records(graph: Graph) -> Iterator[Row]:
    for row in graph.column("archive.sessions"):
        session = asdict(to_session(row))
        del session["messages"]
        yield {
            "type": "session",
            **session,
            "recorded_at": native(row["recorded_at"]),
            "digest": row.get("digest"),
        }
        position = -1
        while page := graph("archive.messages", session_id=row["id"], position=position, limit=ITEMS_A_PAGE):
            yield from map(_item, page)
            position = page[-1]["item"]["position"]
    ids = graph.column("archive.other_ids")
    for start in range(0, len(ids), ITEMS_A_PAGE):
        yield from map(_item, graph("archive.items", ids=ids[start : start + ITEMS_A_PAGE]))
    for row in graph("archive.predicates"):
        yield {"type": "predicate", **row}
    for event in sorted(events_under(graph, [""]), key=lambda event: event.serial):
        # What is left out follows from the order of the lines, or is derived again.
        yield {"type": "event"} | {
            k: v for k, v in asdict(event).items() if k not in ("serial", "fact_id", "position")
        }
    for id in graph.column("archive.tombstones"):
        yield {"type": "tombstone", "id": id}


def _item(row: Row) -> Row:
    node = row["item"]
    record = {"type": node["kind"]} | {
        k: v for k, v in asdict(to_item(node)).items() if k not in ("before", "after")
    }
    if node["kind"] == "message":
        record |= {"position": node["position"], "source": node["source"], "unread": row["unread"]}
        record["pinned"] = row["pinned"]
    if node["kind"] != "summary":
        record |= {"recorded_at": native(node["recorded_at"]), "mentions": row["mentions"]}
    return record


def _write(file: IO[bytes], record: Row) -> None:
    file.write(json.dumps(record, ensure_ascii=False, default=datetime.isoformat).encode() + b"\n")


@contextmanager
def _spool(target: File) -> Iterator[IO[bytes]]:
    """A scratch file that becomes the target once whole, so a failure never spoils an earlier export."""
    try:
        if isinstance(target, str | os.PathLike):
            path = as_path(target).resolve()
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
