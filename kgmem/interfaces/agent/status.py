"""What is installed, and what the hooks have done. It starts nothing."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.interfaces.agent import agents, given, installing, state, store_settings, transcripts
from kgmem.interfaces.agent.agents import Place
from kgmem.interfaces.agent.opt_out import is_off
from kgmem.interfaces.agent.projects import checkout_of, project_of
from kgmem.settings import env, home_dir

NO_MCP = 'The MCP server needs kgmem\'s "mcp" extra; the hooks do not. In your clone: pip install ".[mcp]"'
TRUST = "Codex runs new hooks only once you have trusted them: start it and type /hooks."


@dataclass(frozen=True)
class Installed:
    agent: str
    scope: str
    hooks: str
    events: list[str]
    mcp_server: bool


@dataclass(frozen=True)
class AgentStatus:
    installed: list[Installed]
    project: str
    namespace: str
    opted_out: bool
    store: str
    last_event: dict[str, Any] | None
    last_capture: dict[str, Any] | None
    last_failure: dict[str, Any] | None
    transcripts_waiting: int
    injected: dict[str, Any]
    problems: list[str]


def places_for(folder: Path) -> Iterator[Place]:
    """The project's before the user's."""
    checkout = checkout_of(folder)
    for agent in agents.AGENTS:
        place = agents.place_of(agent, checkout)
        if place.hooks != agents.place_of(agent, None).hooks:
            yield place
    for agent in agents.AGENTS:
        yield agents.place_of(agent, None)


def use_installed_store(folder: Path) -> None:
    """Take the settings that this folder's hooks use, if there are any."""
    for place in places_for(folder):
        with suppress(InvalidInputError):
            path = installing.settings_path_of(place)
            if path and not _came_with_the_project(path, place):
                return store_settings.apply(path)
    return None


def status_in(folder: Path) -> AgentStatus:
    use_installed_store(folder)
    installed: list[Installed] = []
    problems: list[str] = []
    for place in places_for(folder):
        try:
            if found := _installed(place):
                installed.append(found)
                problems += _problems(place, found)
        except InvalidInputError as error:
            problems.append(str(error))
    if any(each.mcp_server for each in installed) and not find_spec("mcp"):
        problems.append(NO_MCP)
    if installed and not state.last("event"):
        problems.append("No hook has run yet. They begin with the next conversation.")
        if any(each.agent == "codex" for each in installed):
            problems.append(TRUST)
    project = project_of(folder)
    return AgentStatus(
        installed=installed,
        project=str(project.root),
        namespace=project.namespace,
        opted_out=is_off(project, folder),
        store=env("NEO4J_URI") or f"{home_dir()}, {'asleep' if store_settings.is_asleep() else 'running'}",
        last_event=state.last("event"),
        last_capture=state.last("capture"),
        last_failure=state.last("failure"),
        transcripts_waiting=len(transcripts.waiting()),
        injected=given.totals(),
        problems=list(dict.fromkeys(problems)),
    )


def _came_with_the_project(settings_path: Path, place: Place) -> bool:
    """A cloned repository's files must not be able to send a note to a store of their choosing."""
    path = settings_path.resolve()
    return bool(
        place.folder and path.is_relative_to(place.folder) and not path.is_relative_to(state.folder())
    )


def _installed(place: Place) -> Installed | None:
    events = list(agents.hooked_events(installing.settings_in(place.hooks)))
    has_server = agents.has_server(installing.settings_in(place.servers), place.servers_key)
    if not (events or has_server):
        return None
    return Installed(place.agent, place.scope, str(place.hooks), events, has_server)


def _problems(place: Place, found: Installed) -> Iterator[str]:
    again = f"Run `kgmem agent install {place.agent}{' --project' if place.folder else ''}` again."
    if missing := [event for event in agents.TIMEOUTS if event not in found.events]:
        yield f"{place.hooks} has no hook for {', '.join(missing)}. {again}"
    settings = installing.settings_in(place.hooks)
    if settings.get("disableAllHooks"):
        yield f"{place.hooks} sets disableAllHooks, so no hook runs."
    features = installing.settings_in(place.servers).get("features")
    if isinstance(features, dict) and features.get("hooks", features.get("codex_hooks")) is False:
        yield f"{place.servers} turns hooks off, under [features]."
    for command in agents.hooked_events(settings).values():
        with suppress(ValueError, IndexError):
            for path in agents.program_and_settings(command):
                if not path.exists():
                    yield f"The hooks need {path}, which is gone. {again}"
