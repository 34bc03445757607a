"""Patterns that are compiled at their first use.

kgmem has hundreds. Compiling them all would double the time that importing it takes, and a process uses few.
"""

import re
from typing import Any, cast


class Deferred:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self._flags = pattern, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, found)  # so that the next use costs no more than a compiled pattern's
        return found


def deferred(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """In place of `re.compile`. Call its methods, since `re`'s own functions do not know it."""
    return cast(re.Pattern[str], Deferred(pattern, flags))
