"""`kgmem agent`: memory that Claude Code and Codex keep by themselves."""

import difflib
import os
import shlex
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from typer import Abort, Argument, Exit, Option, Typer, confirm

from kgmem import AsyncMemory, InvalidInputError, Memory, UnavailableError
from kgmem.interfaces.agent import agents, installing, notes, settings_files, store_settings
from kgmem.interfaces.agent import status as health
from kgmem.interfaces.agent.agents import Agent, Place
from kgmem.interfaces.agent.opt_out import is_off
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE, checkout_of, project_of
from kgmem.interfaces.cli.options import FAILED, Json
from kgmem.interfaces.cli.terminal import counted, line, print_json, show, tell
from kgmem.text.tokens import count_tokens

app = Typer(no_args_is_help=True, help="Give Claude Code or Codex a memory of each project.")

AgentName = Annotated[Agent, Argument(metavar="claude-code|codex")]
ForProject = Annotated[bool, Option("--project", help="For the project in this folder, and not the user.")]
SettingsFile = Annotated[
    Path | None, Option("--settings", metavar="FILE", help="The store's settings, as install saved them.")
]


@app.command()
def install(
    agent: AgentName,
    project: ForProject = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Ask nothing, and import nothing.")] = False,
) -> None:
    """Register the hooks and the MCP server, with the store that is in use now."""
    place = _place(agent, project)
    plan = installing.plan_install(place)
    if plan.edits or plan.changes_settings:
        _show_edits(plan.edits)
        show(f"{plan.settings_path} will hold {', '.join(plan.settings)}, for you alone to read.")
        _confirm(yes)
        plan.carry_out()
        show(f"Installed for {place.folder or 'all your projects'}. It starts with the next conversation.")
    else:
        show("It is installed already; nothing was changed.")
    _advise(place)
    with suppress(UnavailableError):  # a capture tries again
        count_tokens("warm")  # the first count on a new cache takes seconds, which no hook can spare
    _offer_history(place, may_ask=not yes)


@app.command()
def uninstall(
    agent: AgentName,
    project: ForProject = False,
    yes: Annotated[bool, Option("--yes", "-y", help="Ask nothing.")] = False,
) -> None:
    """Undo an install. What was remembered is kept."""
    plan = installing.plan_uninstall(_place(agent, project))
    if not plan.edits:
        plan.carry_out()  # the saved settings may be left from entries that were removed by hand
        show("It was not installed there.")
        return
    _show_edits(plan.edits)
    _confirm(yes or not sys.stdin.isatty())  # it removes only kgmem's own entries
    plan.carry_out()
    show("Uninstalled. What was remembered is kept.")


@app.command()
def status(json: Json = False) -> None:
    """Show what is installed, the last capture and failure, and the tokens injected. Starts nothing."""
    found = health.status_in(Path.cwd())
    if json:
        print_json(found)
        return
    for each in found.installed:
        server = " and the MCP server" if each.mcp_server else ""
        _row("Installed", f"{each.agent}, for the {each.scope}: {counted(len(each.events), 'hook')}{server}")
    if not found.installed:
        _row("Installed", "nothing. Run `kgmem agent install claude-code`, or codex")
    _row("Project", f"{found.project}, {'which has opted out' if found.opted_out else found.namespace}")
    _row("Store", found.store)
    _row("Last event", _latest(found.last_event, "{event} in {project}"))
    _row("Last capture", _latest(found.last_capture, "{stored} new from {project}"))
    _row("Last failure", _latest(found.last_failure, "{doing}: {reason}"))
    _row("Waiting", counted(found.transcripts_waiting, "transcript"))
    injected = found.injected
    cost = f"{injected['tokens']:,} tokens"
    if injected["times"]:
        cost = f"about {cost} since {injected['since'][:10]}, on {counted(injected['times'], 'occasion')}"
        cost += f"; {injected['last_tokens']:,} on the last"
    _row("Injected", cost)
    for problem in found.problems:
        _row("Problem", problem)


@app.command()
def remember(
    text: Annotated[str | None, Argument(help="The note. Leave it out to list the notes.")] = None,
) -> None:
    """Keep a note for all projects, such as a rule of yours. Each conversation starts with the newest."""
    if text is not None:
        text = notes.checked(text)
    health.use_installed_store(Path.cwd())
    with Memory(SHARED_NAMESPACE) as memory:
        if text:
            notes.add(memory, text)
        kept = notes.of(memory)
    for note in kept:
        show(line(f"{note.id}: {note.text}"))
    if kept:
        tell(f"To drop one: kgmem forget --document ID --namespace {SHARED_NAMESPACE}")
    else:
        show("There are no notes for all projects.")


@app.command()
def hook(settings: SettingsFile = None) -> None:
    """Handle one event, given as JSON on standard input. The agent runs this, and it always exits 0."""
    from kgmem.interfaces.agent.hook import main

    main(["--settings", str(settings)] if settings else [])


@app.command(hidden=True)
def mcp(settings: SettingsFile = None) -> None:
    """The MCP server that install registers: for this folder's project, on the store of the hooks."""
    from kgmem.interfaces.mcp import create_server

    if settings:
        store_settings.apply(settings)
    folder = Path.cwd()
    project = project_of(folder)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # as in `kgmem mcp`
    if is_off(project, folder):
        from mcp.server import MCPServer

        MCPServer("kgmem", log_level=None).run("stdio")  # with no tools; an exit would show as a failure
    else:
        create_server(AsyncMemory(project.namespace, shared=[SHARED_NAMESPACE])).run("stdio")


def _place(agent: Agent, for_project: bool) -> Place:
    if not for_project:
        return agents.place_of(agent, None)
    place = agents.place_of(agent, checkout_of(Path.cwd()))
    if place.folder == Path.home().resolve():
        raise InvalidInputError("Your home is no project. Run this in a project, or leave out --project.")
    return place


def _show_edits(edits: Sequence[installing.Edit]) -> None:
    """Only what is added or taken out, since the lines around it may hold keys."""
    for edit in edits:
        show(line(f"{edit.verb} {edit.path}", "bold"))
        before, after = (settings_files.comparable(edit.path, text) for text in (edit.before, edit.after))
        for changed in list(difflib.unified_diff(before, after, n=0))[2:]:
            if not changed.startswith("@@"):
                show(f"  {changed[0]} {changed[1:]}")


def _confirm(yes: bool) -> None:
    if not (yes or _agrees("Go ahead?", default=True)):
        tell("Nothing was changed. To be asked nothing, add --yes.")
        raise Exit(FAILED)


def _agrees(question: str, *, default: bool) -> bool:
    try:
        return confirm(question, default=default)
    except Abort:  # also the end of standard input
        show("")
        return False


def _advise(place: Place) -> None:
    if not agents.has_server(installing.settings_in(place.servers), place.servers_key):
        tell(f"{place.servers} has an MCP server named kgmem of your own, which was left as it is.", "Note")
    elif not find_spec("mcp"):
        tell(health.NO_MCP, "Note")
    if place.agent == "codex":
        tell(health.TRUST, "Note")
    if place.folder:
        tell("These files name paths on this machine, so keep them out of your commits.", "Note")
        with suppress(InvalidInputError):
            if installing.settings_path_of(agents.place_of(place.agent, None)):
                tell("It is installed for the user too, so here each hook will run twice.", "Note")


def _offer_history(place: Place, *, may_ask: bool) -> None:
    logs = installing.history_of(place)
    if not logs:
        return
    found = f"{counted(len(logs), 'earlier conversation')} in {place.history}"
    if may_ask and _agrees(f"Import {found}?", default=False):
        from kgmem.interfaces.cli.write_commands import ingest

        ingest(list(map(os.fspath, logs if place.folder else [place.history])), per_project=True)
    else:
        path = shlex.quote(str(place.history))
        show(f"Found {found}. To import the whole history: kgmem ingest {path} --per-project")


def _row(label: str, value: str) -> None:
    """Not a table, which would break a path in two."""
    show(f"{label:<14}{line(value).plain}")


def _latest(record: dict[str, Any] | None, form: str) -> str:
    with suppress(KeyError, ValueError, TypeError):
        if record:
            at = datetime.fromisoformat(record["at"]).astimezone()
            return f"{at:%Y-%m-%d %H:%M:%S}, {form.format(**record)}"
    return "none"
