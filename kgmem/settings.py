"""Settings that come from the environment. Arguments take precedence over all of them."""

import math
import os
import re
from pathlib import Path

import platformdirs

from kgmem.errors import InvalidInputError

DEFAULT_TIMEOUT_SECONDS = 30.0
DEFAULT_IDLE_SECONDS = 900.0
LEAST_SERVER_MB = 1280
_DAY = 86_400


def env(name: str) -> str | None:
    """An environment variable; an empty one counts as unset."""
    return os.environ.get(name, "").strip() or None


def is_off(name: str) -> bool:
    return (env(name) or "").lower() in ("0", "false", "no", "off")


def timeout_seconds() -> float:
    """How long Neo4j may be silent or away. The other limits on waiting for it are multiples of this."""
    return _seconds("KGMEM_TIMEOUT", DEFAULT_TIMEOUT_SECONDS, _DAY)


def server_idle_seconds() -> float:
    """How long the local server stays up with no client."""
    return _seconds("KGMEM_SERVER_IDLE", DEFAULT_IDLE_SECONDS, 365 * _DAY)


def server_memory_mb() -> int:
    """What the local server may take, for Java's heap and Neo4j's page cache together."""
    text = env("KGMEM_SERVER_MEMORY") or f"{LEAST_SERVER_MB}m"
    if size := re.fullmatch(r"(\d{1,7}(?:\.\d+)?) ?([mg])i?b?", text.lower()):
        megabytes = int(float(size[1]) * {"m": 1, "g": 1024}[size[2]])
        if megabytes >= LEAST_SERVER_MB:
            return megabytes
    raise InvalidInputError(
        f"KGMEM_SERVER_MEMORY must be a size such as 4g, and at least {LEAST_SERVER_MB}m, not {text!r}."
    )


def _seconds(name: str, default: float, most: int) -> float:
    text = env(name)
    if text is None:
        return default
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 1 <= seconds <= most:
        raise InvalidInputError(f"{name} must be a number of seconds from 1 to {most}, not {text!r}.")
    return seconds


def home_dir(home: str | os.PathLike[str] | None = None) -> Path:
    """Where the local server keeps its store."""
    return Path(home or env("KGMEM_HOME") or platformdirs.user_data_dir("kgmem")).expanduser().resolve()


def cache_dir() -> Path:
    """Where downloads go. Everything in it can be fetched again."""
    return Path(env("KGMEM_CACHE") or platformdirs.user_cache_dir("kgmem")).expanduser().resolve()
