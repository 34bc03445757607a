"""Files in, Sessions and Documents out. Each format is one module, listed in `registry`."""

from importlib import import_module
from typing import TYPE_CHECKING

# These bring in every format, which a process that only adds and recalls has no use for.
if TYPE_CHECKING:
    from kgmem.formats.reader import conversations, plain_files, read, sources
    from kgmem.formats.registry import FORMATS
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'kgmem.formats' has no attribute {name!r}")
        return getattr(import_module(f"kgmem.formats.{'registry' if name == 'FORMATS' else 'reader'}"), name)


__all__ = ["FORMATS", "conversations", "plain_files", "read", "sources"]
