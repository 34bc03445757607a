"""The namespaces that a command works out for itself: a project's, and each user's."""

import inspect
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Annotated, Any

from typer import Option

from kgmem import Document, InvalidInputError, Session
from kgmem.interfaces.agent.opt_out import MARKER, is_off
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE, project_of

_Project = Annotated[bool, Option("--project", help="Use the memory of the project in the current folder.")]


def or_project(command: Callable[..., None], *, stores: bool = False) -> Callable[..., None]:
    """The command, with `--project` beside its `--namespace`. One that `stores` honours an opt-out."""

    @wraps(command)
    def run(*, project: bool = False, **options: Any) -> None:
        if project:
            if options["namespace"] not in (None, "default"):
                raise InvalidInputError("--project chooses the namespace; leave out --namespace.")
            options["namespace"] = _current_project(stores)
            if "shared" in options:
                options["shared"] = [*(options["shared"] or ()), SHARED_NAMESPACE]
        command(**options)

    signature = inspect.signature(command)
    parameters = list(signature.parameters.values())
    place = list(signature.parameters).index("namespace")
    parameters.insert(
        place + 1, parameters[place].replace(name="project", default=False, annotation=_Project)
    )
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = command.__annotations__ | {"project": _Project}
    return run


def _current_project(stores: bool) -> str:
    try:
        folder = Path.cwd()
    except OSError:
        raise InvalidInputError("The current folder is gone; change into the project's.") from None
    project = project_of(folder)
    if stores and is_off(project, folder):
        raise InvalidInputError(f"{project.root} has opted out of memory. To undo that, delete {MARKER}.")
    return project.namespace


class Sorter:
    """Names each record's namespace for `ingest`, and keeps the names that it gave."""

    def __init__(self, *, per_project: bool, prefix: str | None) -> None:
        self._per_project, self._prefix = per_project, prefix
        self._of_folder = cache(_of_folder)
        self.namespaces: dict[str, None] = {}

    def __call__(self, record: Session | Document) -> str | None:
        if self._per_project:
            folder = record.metadata.get("cwd")
            name = self._of_folder(folder) if isinstance(folder, str) else None
        else:
            name = _prefixed(self._prefix, _owner(record))
        if name:
            self.namespaces[name] = None
        return name


def _prefixed(prefix: str | None, name: str) -> str:
    if not prefix:
        return name
    if prefix.endswith("/"):
        return prefix + name
    return f"{prefix}-{name}"


def _of_folder(folder: str) -> str | None:
    if not (PurePosixPath(folder).is_absolute() or PureWindowsPath(folder).is_absolute()):
        return None  # a shared log may have it blanked out, and it is not the current folder
    project = project_of(folder)
    return None if is_off(project, Path(folder)) else project.namespace


def _owner(record: Session | Document) -> str:
    """A session's `user_id` may stand on each of its turns, as a table's column does."""
    turns = record.messages if isinstance(record, Session) else ()
    for key, prefix in (("user_id", ""), ("agent_id", "agent-")):
        ids = {str(each.metadata.get(key, "")).strip() for each in (record, *turns)} - {"", "None"}
        if len(ids) > 1:
            raise InvalidInputError(f"A session has several values of {key}; give each its own session.")
        if ids:
            return prefix + ids.pop()
    raise InvalidInputError("It names no user. Give it a user_id, or import it with --namespace alone.")
