"""Settings that come from the environment. Arguments take precedence over all of them."""

import math
import os
from pathlib import Path

import platformdirs

from kgmem.errors import InvalidInputError

DEFAULT_TIMEOUT_SECONDS = 30.0


def env(name: str) -> str | None:
    """An environment variable; an empty one counts as unset."""
    return os.environ.get(name, "").strip() or None


def timeout_seconds() -> float:
    """How long Neo4j may be silent or away. The other limits on waiting for it are multiples of this."""
    text = env("KGMEM_TIMEOUT")
    if text is None:
        return DEFAULT_TIMEOUT_SECONDS
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 1 <= seconds <= 86_400:
        raise InvalidInputError(f"KGMEM_TIMEOUT must be a number of seconds from 1 to 86400, not {text!r}.")
    return seconds


def home_dir(home: str | os.PathLike[str] | None = None) -> Path:
    """Where the local server keeps its store."""
    return Path(home or env("KGMEM_HOME") or platformdirs.user_data_dir("kgmem")).expanduser().resolve()


def cache_dir() -> Path:
    """Where downloads go. Everything in it can be fetched again."""
    return Path(env("KGMEM_CACHE") or platformdirs.user_cache_dir("kgmem")).expanduser().resolve()
