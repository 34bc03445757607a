"""Where Claude Code and Codex keep their settings and history, and kgmem's entries in those settings."""

import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.interfaces.agent import events
from kgmem.interfaces.agent.settings_files import Settings
from kgmem.settings import env

Agent = Literal["claude-code", "codex"]
AGENTS: tuple[Agent, ...] = ("claude-code", "codex")

# Seconds. Codex allows the end of a session no more than 3.
TIMEOUTS = {events.START: 20, events.PROMPT: 20, events.STOP: 10, events.END: 3}

_OWN_HOOK = re.compile(r" -m kgmem agent hook --settings (.+)")


class Place(NamedTuple):
    """One agent's settings, for the user or for the project that is checked out in `folder`."""

    agent: Agent
    folder: Path | None
    hooks: Path
    servers: Path
    history: Path

    @property
    def scope(self) -> str:
        return "project" if self.folder else "user"

    @property
    def servers_key(self) -> str:
        return {"claude-code": "mcpServers", "codex": "mcp_servers"}[self.agent]


def place_of(agent: Agent, folder: Path | None) -> Place:
    if agent == "codex":
        own = Path(env("CODEX_HOME") or "~/.codex").expanduser().absolute()
        settings = folder / ".codex" if folder else own
        return Place(agent, folder, settings / "hooks.json", settings / "config.toml", own / "sessions")
    moved = env("CLAUDE_CONFIG_DIR")
    own = Path(moved or "~/.claude").expanduser().absolute()
    if folder:
        hooks = folder / ".claude" / "settings.local.json"
        return Place(agent, folder, hooks, folder / ".mcp.json", own / "projects")
    servers = Path(moved or "~").expanduser().absolute() / ".claude.json"
    return Place(agent, None, own / "settings.json", servers, own / "projects")


def command(name: str, settings: Path) -> list[str]:
    """`-P` keeps a project's own modules from being imported in the place of kgmem's."""
    return [sys.executable, "-P", "-m", "kgmem", "agent", name, "--settings", str(settings)]


def add_hooks(settings: Settings, store_settings: Path) -> None:
    """Ours goes last, or stays where it was: Codex knows the hooks that it trusts by their places."""
    words = command("hook", store_settings)
    line = shlex.join(words)
    if sys.platform == "win32":
        line = subprocess.list2cmdline(words).replace("\\", "/")
    hooks = _part(settings, "hooks", dict)
    for event, timeout in TIMEOUTS.items():
        groups = _part(hooks, event, list)
        if own := list(_own_handlers(groups)):
            own[0]["command"] = line
        else:
            groups.append({"hooks": [{"type": "command", "command": line, "timeout": timeout}]})


def remove_hooks(settings: Settings, original: Settings) -> None:
    hooks, had = settings.get("hooks"), original.get("hooks")
    if not hooked_events(settings) or hooks is None:
        return
    for event in hooked_events(settings):
        kept = []
        for group in hooks[event]:
            if own := list(_own_handlers([group])):
                group["hooks"] = [handler for handler in group["hooks"] if handler not in own]
            if not own or group["hooks"]:
                kept.append(group)
        hooks[event] = kept
        if not hooks[event] and event not in (had or ()):
            del hooks[event]
    if not hooks and had is None:
        del settings["hooks"]


def hooked_events(settings: Settings) -> dict[str, str]:
    """kgmem's command for each event that has one."""
    found = {}
    for event, groups in _as(dict, settings.get("hooks")).items():
        for handler in _own_handlers(groups):
            found[event] = handler["command"]
    return found


def program_and_settings(hook_command: str) -> tuple[Path, Path]:
    words = shlex.split(hook_command)
    return Path(words[0]), Path(words[words.index("--settings") + 1])


def add_server(settings: Settings, key: str, store_settings: Path) -> None:
    """A server that the user named kgmem themselves is theirs, and stays."""
    servers = _part(settings, key, dict)
    if "kgmem" not in servers or has_server(settings, key):
        program, *arguments = command("mcp", store_settings)
        servers["kgmem"] = servers.get("kgmem", {}) | {"command": program, "args": arguments}


def remove_server(settings: Settings, key: str, original: Settings) -> None:
    if has_server(settings, key):
        del settings[key]["kgmem"]
        if not settings[key] and key not in original:
            del settings[key]


def has_server(settings: Settings, key: str) -> bool:
    match settings.get(key):
        case {"kgmem": {"args": [*_, "agent", "mcp", "--settings", _]}}:
            return True
    return False


def _own_handlers(groups: Any) -> Iterator[dict[str, Any]]:
    for group in _as(list, groups):
        for handler in _as(list, _as(dict, group).get("hooks")):
            if _OWN_HOOK.search(str(_as(dict, handler).get("command"))):
                yield handler


def _as(kind: type, value: object) -> Any:
    """What has the wrong shape holds nothing of kgmem's."""
    return value if isinstance(value, kind) else kind()


def _part(settings: Settings, key: str, kind: type) -> Any:
    if not isinstance(settings.setdefault(key, kind()), kind):
        raise InvalidInputError(f"its {key!r} is not of the form {kind()}")
    return settings[key]
