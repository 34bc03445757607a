"""Files in, Sessions and Documents out. Each format is one module, and none knows the database."""

from kgmem.formats.reader import FORMATS, conversations, read

__all__ = ["FORMATS", "conversations", "read"]
