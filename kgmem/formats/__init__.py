"""Files in, Sessions and Documents out. Each format is one module, listed in `registry`."""

from kgmem.formats.reader import conversations, plain_files, read, sources
from kgmem.formats.registry import FORMATS

__all__ = ["FORMATS", "conversations", "plain_files", "read", "sources"]
