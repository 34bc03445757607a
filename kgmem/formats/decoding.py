"""Which encoding a file is in."""

import codecs
import re
from pathlib import Path

from kgmem.errors import InvalidInputError

UTF8 = "utf-8"

# Given every encoding, charset-normalizer takes Western text for Central European.
_CANDIDATES = {"utf_8": UTF8, "utf_16": "utf-16", "cp1252": "cp1252"}
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]{1,2000}[\x80-\xbf]{0,3}")
_BLOCK = 2**18


def checked(name: object) -> str:
    """The usual name of an encoding that a caller gave."""
    try:
        "a".encode(str(name))  # this also refuses codecs that are not for text, such as base64
    except (LookupError, ValueError):
        raise InvalidInputError(
            f"There is no encoding {name!r:.60}. Use a name such as utf-8, cp1252, cp1251 or shift_jis."
        ) from None
    return codecs.lookup(str(name)).name.removesuffix("-sig")


def encoding_of(path: Path) -> str:
    from charset_normalizer import from_bytes

    # With no threshold it lists all that fit. By its own ranking, odd but valid UTF-8 loses to cp1252.
    matches = from_bytes(
        _sample(path), cp_isolation=list(_CANDIDATES), threshold=float("inf"), preemptive_behaviour=False
    )
    fitting = [name for match in matches for name in match.could_be_from_charset]
    return next((usual for name, usual in _CANDIDATES.items() if name in fitting), UTF8)


def first_bad_line(path: Path, encoding: str, *, may_be_growing: bool) -> int | None:
    """The first line that is not in the encoding. A file that is being written may end inside a character."""
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    with path.open("rb") as raw:
        try:
            while block := raw.read(_BLOCK):
                line += decoder.decode(block).count("\n")
            decoder.decode(b"", final=not may_be_growing)
        except UnicodeDecodeError as error:
            return line + error.object[: error.start].decode(encoding, "ignore").count("\n")
        except UnicodeError:  # UTF-16 with no byte-order mark
            return line
    return None


def _sample(path: Path) -> bytes:
    """The first bytes that can tell. With more, one damaged byte would turn a file of UTF-8 into cp1252."""
    with path.open("rb") as raw:
        opening = raw.read(3)
        for mark in _MARKS:
            if opening.startswith(mark):
                return mark
        raw.seek(0)
        while block := raw.read(_BLOCK):
            if not block.isascii() and (found := _BEYOND_ASCII.search(block + raw.read(2003))):
                return found[0]
    return b""
