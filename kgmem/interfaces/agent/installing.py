"""Putting kgmem into an agent's settings and taking it out. Each is planned before a file is touched."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.interfaces.agent import agents, settings_files, state, store_settings, transcripts
from kgmem.interfaces.agent.agents import Place
from kgmem.interfaces.agent.projects import project_of
from kgmem.interfaces.agent.settings_files import Settings


class Edit(NamedTuple):
    """None is a file that is not there."""

    path: Path
    before: str | None
    after: str | None

    @property
    def verb(self) -> str:
        if self.before is None:
            return "Create"
        return "Remove" if self.after is None else "Change"


@dataclass(frozen=True)
class Install:
    place: Place
    edits: list[Edit]
    settings_path: Path
    settings: dict[str, str]

    @property
    def changes_settings(self) -> bool:
        return state.read(self.settings_path) != self.settings

    def carry_out(self) -> None:
        earlier = settings_path_of(self.place)
        record = state.read(_record(earlier)) if earlier else {}
        originals, made = record.get("originals", {}), record.get("folders", [])
        for edit in self.edits:
            if not (earlier and str(edit.path) in originals):
                originals[str(edit.path)] = edit.before
            made += [str(folder) for folder in edit.path.parents if not folder.exists()]
        try:
            state.write(self.settings_path, self.settings)
            state.write(_record(self.settings_path), {"originals": originals, "folders": made})
        except OSError as error:
            raise InvalidInputError(
                f"Cannot write {self.settings_path}: {error}. Check KGMEM_HOME."
            ) from None
        _apply(self.edits)
        if earlier and earlier != self.settings_path:
            _drop_own_files(earlier)


@dataclass(frozen=True)
class Uninstall:
    edits: list[Edit]
    settings_path: Path

    def carry_out(self) -> None:
        made = state.read(_record(self.settings_path)).get("folders", [])
        _apply(self.edits)
        for folder in sorted(made, key=len, reverse=True):
            with suppress(OSError):  # it has come to hold something else
                Path(folder).rmdir()
        _drop_own_files(self.settings_path)


def plan_install(place: Place) -> Install:
    path = _new_settings_path(place)
    edits = [
        _edit(place.hooks, lambda settings: agents.add_hooks(settings, path)),
        _edit(place.servers, lambda settings: agents.add_server(settings, place.servers_key, path)),
    ]
    return Install(place, _real(edits), path, store_settings.current())


def plan_uninstall(place: Place) -> Uninstall:
    path = settings_path_of(place) or _new_settings_path(place)
    originals = state.read(_record(path)).get("originals", {})
    edits = [
        _undo(place.servers, originals, lambda now, was: agents.remove_server(now, place.servers_key, was)),
        _undo(place.hooks, originals, agents.remove_hooks),
    ]
    return Uninstall(_real(edits), path)


def settings_in(path: Path) -> Settings:
    return settings_files.parse(path, settings_files.read(path))


def settings_path_of(place: Place) -> Path | None:
    """The file of store settings that the installed hooks name."""
    for command in agents.hooked_events(settings_in(place.hooks)).values():
        with suppress(ValueError, IndexError):
            return agents.program_and_settings(command)[1]
    return None


def history_of(place: Place) -> list[Path]:
    """The agent's logs: all, or those of the conversations that began in the place's project."""
    logs = [path for path in sorted(place.history.rglob("*.jsonl*")) if path.parent.name != "subagents"]
    if not place.folder:
        return logs
    project, own = project_of(place.folder), []
    for path in logs:
        if (folder := transcripts.first_folder(path)) and project_of(folder) == project:
            own.append(path)
    return own


def _edit(path: Path, change: Callable[[Settings], None]) -> Edit:
    text = settings_files.read(path)
    before = settings_files.parse(path, text)
    after = copy.deepcopy(before)
    try:
        change(after)
    except InvalidInputError as error:
        raise InvalidInputError(f"Cannot add to {path}: {error}. Mend it; nothing was changed.") from None
    if after == before:
        return Edit(path, text, text)
    return Edit(path, text, settings_files.rewritten(path, text, after))


def _undo(path: Path, originals: dict[str, str | None], remove: Callable[[Settings, Settings], None]) -> Edit:
    """The very bytes that were there, unless the file has had other changes since."""
    original = originals.get(str(path))
    was = settings_files.parse(path, original)
    edit = _edit(path, lambda settings: remove(settings, was))
    if edit.after == edit.before or str(path) not in originals:
        return edit
    is_as_it_was = settings_files.parse(path, edit.after) == was
    if path.suffix == ".toml":  # where a comment may be the only change
        is_as_it_was = (edit.after or "").strip() == (original or "").strip()
    if is_as_it_was:
        return edit._replace(after=original)
    return edit


def _real(edits: list[Edit]) -> list[Edit]:
    return [edit for edit in edits if edit.after != edit.before]


def _apply(edits: list[Edit]) -> None:
    """All or none. A running agent rewrites its settings, perhaps while the person read the plan."""
    for edit in edits:
        if settings_files.read(edit.path) != edit.before:
            raise InvalidInputError(f"{edit.path} has just been changed by another program. Try again.")
    for count, edit in enumerate(edits):
        try:
            settings_files.write(edit.path, edit.after)
        except InvalidInputError:
            for done in edits[:count]:
                settings_files.write(done.path, done.before)
            raise


def _new_settings_path(place: Place) -> Path:
    name = f"{place.agent}-{place.scope}-{state.name_for(str(place.hooks))[:8]}"
    return state.folder() / "installs" / f"{name}.json"


def _record(settings_path: Path) -> Path:
    return settings_path.with_suffix(".undo.json")


def _drop_own_files(settings_path: Path) -> None:
    # The path comes from a settings file, which a cloned repository may have brought.
    if settings_path.parent.parts[-2:] == ("agent", "installs"):
        _record(settings_path).unlink(missing_ok=True)
        settings_path.unlink(missing_ok=True)
