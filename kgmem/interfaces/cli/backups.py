"""`export --all` and `restore --all`: a file for each namespace, their names, and the API's keys."""

import hashlib
import json
import re
from dataclasses import asdict, replace
from pathlib import Path
from typing import NamedTuple

from kgmem import ConflictError, InvalidInputError, NotFoundError, Problem, Progress, Report
from kgmem.service.client import ServiceMemory
from kgmem.service.keys import ApiKey

LIST = "namespaces.json"
KEYS = "api-keys.json"
_REFUSALS = (ConflictError, InvalidInputError, NotFoundError)  # of one namespace; the others can go on


class Listing(NamedTuple):
    namespaces: list[str]
    left_over: list[str]  # gone from the store since an earlier export wrote their files


class Exported(NamedTuple):
    records: int
    namespaces: list[str]
    rejected: list[Problem]


def export_all(memory: ServiceMemory, folder: Path, progress: Progress) -> Exported:
    names = memory.namespaces()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Their files are not deleted: this may be the wrong store, and those the only copies.
        left_over = []
        if (folder / LIST).exists():
            earlier = _listing(folder)
            for name in sorted({*earlier.namespaces, *earlier.left_over} - set(names)):
                if (folder / file_name(name)).exists():
                    left_over.append(name)
        # The list comes first, so that even an interrupted export names no forgotten namespace.
        _save(folder / LIST, Listing(names, left_over)._asdict())
        if keys := memory.keys.all():
            _save(folder / KEYS, list(map(asdict, keys)))
    except OSError as error:
        raise InvalidInputError(f"Cannot write the export to {folder}: {error.strerror}.") from None

    records, written, rejected = 0, [], []
    for done, name in enumerate(names, start=1):
        try:
            records += memory.for_namespace(name).export(folder / file_name(name))
            written.append(name)
        except _REFUSALS as error:
            rejected.append(Problem(place=f"namespace {name}", reason=str(error)))
        progress("Exporting", done, len(names))
    return Exported(records, written, rejected)


def restore_all(memory: ServiceMemory, folder: Path, progress: Progress) -> tuple[Report, list[str]]:
    """Gives the namespaces that were restored too."""
    outcomes, restored, rejected = [], [], []
    names = _listing(folder).namespaces
    if (folder / KEYS).exists():
        memory.keys.add(_keys(folder / KEYS))
    for name in names:
        try:
            outcomes.append(memory.for_namespace(name).restore(folder / file_name(name), progress=progress))
            restored.append(name)
        except _REFUSALS as error:
            rejected.append(Problem(place=f"namespace {name}", reason=str(error)))
    return replace(sum(outcomes, Report()), rejected=rejected), restored


def unlisted_files(folder: Path) -> list[str]:
    listed = set(map(file_name, _listing(folder).namespaces))
    return sorted(path.name for path in folder.glob("*.jsonl") if path.name not in listed)


def file_name(namespace: str) -> str:
    """Safe on any file system, and different for each name. The words are only for a person to read."""
    words = "-".join(re.findall("[a-z0-9]+", namespace.lower()))[:40] or "namespace"
    return f"{words}-{hashlib.sha256(json.dumps(namespace).encode()).hexdigest()[:20]}.jsonl"


def _save(path: Path, value: object) -> None:
    draft = path.with_name(f"{path.name}.new")
    draft.write_text(json.dumps(value, indent=2))
    draft.replace(path)


def _keys(path: Path) -> list[ApiKey]:
    from pydantic import TypeAdapter  # slow to import

    try:
        return TypeAdapter(list[ApiKey]).validate_python(json.loads(path.read_bytes()))
    except (OSError, ValueError):
        raise InvalidInputError(
            f"Cannot read the API's keys in {path}. Export again, or move it away to restore without them."
        ) from None


def _listing(folder: Path) -> Listing:
    try:
        listing = Listing(**json.loads((folder / LIST).read_bytes()))
        if not all(isinstance(name, str) for name in listing.namespaces + listing.left_over):
            raise TypeError("a name is not text")
    except (OSError, ValueError, TypeError) as error:
        raise InvalidInputError(
            f"Cannot read {folder / LIST}, which `kgmem export --all` writes: {error}. Check the folder."
        ) from None
    return listing
