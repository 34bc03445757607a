"""`kgmem forget`, `export`, `restore`, `reembed` and `status`."""

import sys
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Annotated

from rich.text import Text
from typer import Argument, Exit, Option, confirm

from kgmem import (
    ConflictError,
    InvalidInputError,
    KgmemError,
    Memory,
    ModelError,
    Report,
    Status,
    UnavailableError,
)
from kgmem.interfaces.cli import backups, reports
from kgmem.interfaces.cli.options import FAILED, Json, Namespace
from kgmem.interfaces.cli.terminal import counted, details, fields, line, print_json, progress, show, tell
from kgmem.service.client import ServiceMemory
from kgmem.validation import as_path

_SELECTORS = "--message-id, --session-id, --document-id, --fact-id, --entity, --before or --everything"


def forget(
    namespace: Namespace = "default",
    message_id: Annotated[
        str | None, Option("--message-id", "--message", metavar="ID", help="A message.")
    ] = None,
    session_id: Annotated[
        str | None, Option("--session-id", "--session", metavar="ID", help="A session.")
    ] = None,
    document_id: Annotated[
        str | None, Option("--document-id", "--document", metavar="ID", help="A document.")
    ] = None,
    fact_id: Annotated[str | None, Option("--fact-id", "--fact", metavar="ID", help="A fact.")] = None,
    entity: Annotated[str | None, Option(metavar="NAME", help="An entity, and what mentions it.")] = None,
    before: Annotated[str | None, Option(metavar="TIME", help="All before this ISO date or time.")] = None,
    everything: Annotated[bool, Option("--everything", help="The whole namespace.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask.")] = False,
    json: Json = False,
    keep_facts: Annotated[
        bool, Option("--keep-facts", help="With --before: keep the facts that still hold.")
    ] = False,
) -> None:
    """Erase one thing for good, with all that rested only on it. Asks first."""
    selectors = (message_id, session_id, document_id, fact_id, entity, before, everything or None)
    if sum(selector is not None for selector in selectors) != 1:
        raise InvalidInputError(f"Give exactly one of {_SELECTORS}.")
    with Memory(namespace) as memory:
        erase = partial(
            memory.forget,
            message_id=message_id,
            session_id=session_id,
            document_id=document_id,
            fact_id=fact_id,
            entity=entity,
            before=before,
            everything=everything,
            keep_facts=keep_facts,
        )
        if not (yes or dry_run):
            _ask(f"This erases {_listed(asdict(erase(dry_run=True)))} from the namespace {namespace}.")
        with progress() as advance:
            gone = erase(dry_run=dry_run, progress=advance)
    if json:
        print_json(fields(gone) | {"dry_run": dry_run})
    else:
        verb = "Would erase" if dry_run else "Erased"
        show(line(f"{verb} {_listed(asdict(gone))} from the namespace {namespace}."))


def _ask(consequence: str) -> None:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InvalidInputError(f"{consequence} There is no terminal to ask on; add --yes to go ahead.")
    tell(consequence)
    if not confirm("It cannot be undone. Go ahead?", err=True):
        tell("Nothing was erased.")
        raise Exit(FAILED)


def _listed(by_kind: Mapping[str, int]) -> str:
    singular = {"summaries": "summary", "entities": "entity"}
    counts = []
    for kind, count in by_kind.items():
        if count:
            counts.append(counted(count, singular.get(kind, kind[:-1]), kind))
    return ", ".join(counts) or "nothing"


def export(
    path: Annotated[str, Argument(help="The file to write; - is standard output.")],
    namespace: Namespace = "default",
    json: Json = False,
    every: Annotated[bool, Option("--all", help="Every namespace, into the folder PATH.")] = False,
) -> None:
    """Save a namespace, with its facts' history, as JSON Lines."""
    if every:
        raise Exit(_export_all(_folder(path, namespace), json))
    if json and path == "-":
        raise InvalidInputError(
            "The export itself goes to standard output; leave out --json, or name a file."
        )
    with Memory(namespace) as memory:
        try:
            records = memory.export(sys.stdout.buffer if path == "-" else path)
        except KgmemError as error:
            if isinstance(error.__context__, BrokenPipeError):  # as in `| head`, which needs no message
                raise error.__context__ from None
            raise
    if json:
        print_json({"records": records, "path": path})
    elif path == "-":
        sys.stdout.flush()
    else:
        show(line(f"Wrote {counted(records, 'record')} of the namespace {namespace} to {path}."))


def restore(
    path: Annotated[str, Argument(help="A file that `kgmem export` wrote; - is standard input.")],
    namespace: Namespace = "default",
    json: Json = False,
    every: Annotated[bool, Option("--all", help="Every namespace, from the folder PATH.")] = False,
) -> None:
    """Read an export into an empty namespace."""
    if every:
        raise Exit(_restore_all(_folder(path, namespace), json))
    with Memory(namespace) as memory, progress() as advance:
        report = memory.restore(sys.stdin.buffer if path == "-" else path, progress=advance)
    if json:
        print_json(report)
    else:
        reports.show_stored(report, [namespace])
    raise Exit(reports.conclude(report))


def _folder(path: str, namespace: str) -> Path:
    if path == "-" or namespace != "default":
        raise InvalidInputError("--all takes a folder, and no --namespace.")
    return as_path(path)


def _export_all(folder: Path, json: bool) -> int:
    with ServiceMemory() as memory, progress() as advance:
        exported = backups.export_all(memory, folder, advance)
    unlisted = _tell_unlisted(folder)
    if json:
        print_json(exported._asdict() | {"path": str(folder), "unlisted": unlisted})
    else:
        what = f"{counted(exported.records, 'record')} of {counted(len(exported.namespaces), 'namespace')}"
        show(line(f"Wrote {what} to {folder}."))
    return reports.conclude(Report(skipped=len(exported.namespaces), rejected=exported.rejected))


def _restore_all(folder: Path, json: bool) -> int:
    unlisted = _tell_unlisted(folder)
    with ServiceMemory() as memory, progress() as advance:
        report, namespaces = backups.restore_all(memory, folder, advance)
    if json:
        print_json(fields(report) | {"namespaces": namespaces, "unlisted": unlisted})
    else:
        reports.show_stored(report, namespaces)
    return reports.conclude(report)


def _tell_unlisted(folder: Path) -> list[str]:
    files = backups.unlisted_files(folder)
    for name in files:
        tell(
            f"{folder / name} is not part of the latest export, so `restore --all` leaves it out. "
            "If its namespace was forgotten, delete it.",
            "Note",
        )
    return files


def reembed(
    embedder: Annotated[str, Argument(help="A hub name, a folder with an ONNX model, or litellm:MODEL.")],
    json: Json = False,
) -> None:
    """Move every namespace to another embedder. It resumes if interrupted."""
    with Memory() as memory, progress() as advance:
        vectors = memory.reembed(embedder, progress=advance)
    if json:
        print_json({"vectors": vectors, "embedder": embedder})
    else:
        show(line(f"Made {counted(vectors, 'vector')}. The store now uses {embedder}."))


def status(
    namespace: Namespace = "default",
    check: Annotated[bool, Option("--check", help="Also verify the namespace's whole graph.")] = False,
    json: Json = False,
) -> None:
    """Check the server, indexes, models and pending work."""
    try:
        with Memory(namespace) as memory:
            health, namespaces = memory.status(check), memory.namespaces()
    except (UnavailableError, ConflictError, ModelError) as error:
        health, namespaces = Status(ok=False, namespace=namespace, problems=[str(error)]), []
    if json:
        print_json(fields(health) | {"namespaces": namespaces})
    else:
        _show_status(health, namespaces)
    raise Exit(0 if health.ok else FAILED)


def _show_status(health: Status, namespaces: list[str]) -> None:
    def pairs(values: Mapping[str, object]) -> str:
        return ", ".join(f"{name} {value}" for name, value in values.items() if value is not None)

    def counts(values: Mapping[str, int]) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in values.items() if count)

    others = [name for name in namespaces if name != health.namespace]
    rows: dict[str, object] = {
        "health": Text("ok", "bold green") if health.ok else Text("not ok", "bold red"),
        **health.server,
        "format": health.format_version,
        "indexes": counts(Counter(map(str.lower, health.indexes.values()))),
    }
    for name, model in health.models.items():
        rows[name] = model or "none"
    rows |= {
        "namespace": health.namespace,
        "holds": _listed(health.counts) if health.counts else "",
        "pending": counts(health.pending),
        "settings": pairs(health.settings),
        "other namespaces": reports.some(others),
    }
    show(details(rows))
    for problem in health.problems:
        show(Text.assemble(("Problem: ", "bold red"), line(problem)))
    for note in health.notes:
        show(Text.assemble(("Note: ", "bold"), line(note)))
