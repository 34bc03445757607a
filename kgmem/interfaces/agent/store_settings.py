"""Which store the hooks use: the one that was in force at install, whatever the agent's environment says.

A project may well set NEO4J_URI for a database of its own, and Codex hides variables from MCP servers.
"""

import os
from pathlib import Path

from kgmem.errors import InvalidInputError
from kgmem.interfaces.agent import state
from kgmem.settings import cache_dir, env, home_dir

_FOLDERS_OR_NAMES = ("KGMEM_EMBEDDER", "KGMEM_SPACY_MODEL")
_CARRIED = (
    *("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"),
    *("KGMEM_HOME", "KGMEM_CACHE", "KGMEM_LOCAL_SERVER", "KGMEM_TIMEOUT", *_FOLDERS_OR_NAMES),
    *("KGMEM_SERVER_IDLE", "KGMEM_SERVER_MEMORY", "KGMEM_START_CACHE"),
)


def current() -> dict[str, str]:
    """The settings, in a form that means the same from any folder."""
    settings = {name: os.environ[name] for name in _CARRIED if env(name)}
    for name in _FOLDERS_OR_NAMES:
        value = settings.get(name, "")
        if value.startswith(".") or (name == "KGMEM_SPACY_MODEL" and value and Path(value).is_dir()):
            settings[name] = str(Path(value).absolute())
    return settings | {"KGMEM_HOME": str(home_dir()), "KGMEM_CACHE": str(cache_dir())}


def apply(path: Path) -> None:
    if not (settings := state.read(path)):
        raise InvalidInputError(f"The settings in {path} are missing. Run `kgmem agent install` again.")
    for name in _CARRIED:
        os.environ.pop(name, None)
        if name in settings:
            os.environ[name] = settings[name]


def store_name() -> str:
    """Tells apart the stores of installs that share a home."""
    return state.name_for(env("NEO4J_URI"), env("NEO4J_DATABASE"))


def is_asleep() -> bool:
    """Whether the store is kgmem's own server, and that is not ready."""
    if env("NEO4J_URI"):
        return False
    from kgmem.server import LocalServer

    return LocalServer(home_dir()).status() is None
