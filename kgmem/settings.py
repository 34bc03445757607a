"""Settings that come from the environment. Arguments take precedence over all of them."""

import os
from pathlib import Path

import platformdirs


def env(name: str) -> str | None:
    """An environment variable; an empty one counts as unset."""
    return os.environ.get(name, "").strip() or None


def home_dir(home: str | os.PathLike[str] | None = None) -> Path:
    """Where the local server keeps its store."""
    return Path(home or env("KGMEM_HOME") or platformdirs.user_data_dir("kgmem")).expanduser().resolve()


def cache_dir() -> Path:
    """Where downloads go. Everything in it can be fetched again."""
    return Path(env("KGMEM_CACHE") or platformdirs.user_cache_dir("kgmem")).expanduser().resolve()
