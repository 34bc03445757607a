"""The measured numbers in a document, each between markers that name its place in a saved result."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# Code is matched only to be passed over.
_CODE = r"^[ \t]*(?P<fence>```+)[\s\S]*?^[ \t]*(?P=fence)|`[^`\n]+`"
_MARKER = r"<!--=(?P<key>[^:\s>]+?)(?::(?P<format>[^>\n]*?))?-->(?P<value>(?:(?!<!--)[^\n])*)<!--/-->"
_PIECE = re.compile(rf"{_CODE}|{_MARKER}", re.MULTILINE)
_BROKEN = re.compile(r"<!--[=/]")
_MEASURED = re.compile(
    r"(?<![\w.,])(?!95% (?:bootstrap|interval))\d[\d,]*(?:\.\d+)?"
    r"(?: ?%| ?ms\b|(?: ?[x×]| times) (?:as )?(?:fast|slow)|(?: \w+)? (?:a|per) second)"
    r"|(?<=\| )[+-]?\d\d\.\d(?= \|)"
)
GIVEN = "<!--given-->"  # on a line whose numbers are targets, settings or other people's


class UnknownKeyError(Exception):
    pass


def filled(text: str, results: Path) -> str:
    """The text with the saved value in each marker. One that names no value is left as it is."""

    def fill(found: re.Match[str]) -> str:
        try:
            value = _value(found, results) if found["key"] else None
        except UnknownKeyError:
            value = None
        if value is None:
            return found[0]
        return f"{text[found.start() : found.start('value')]}{value}<!--/-->"

    return _PIECE.sub(fill, text)


def faults(text: str, results: Path) -> Iterator[tuple[int, str]]:
    """Each line that drifts from the results or has a measurement outside markers, and what to do."""
    for found in _PIECE.finditer(text):
        if not found["key"]:
            continue
        number = text.count("\n", 0, found.start()) + 1
        if not text[: found.start()].rpartition("\n")[2].strip():
            yield number, "A marker opens the line, which ends Markdown's paragraph. Put a word before it."
        try:
            if (value := _value(found, results)) != found["value"]:
                yield number, f"{found['key']} is {value}, not {found['value']}. Run with --write."
        except UnknownKeyError as error:
            yield number, str(error)
    prose = _PIECE.sub(lambda found: "…" + "\n" * found[0].count("\n"), text)
    for number, line in enumerate(prose.split("\n"), 1):
        if _BROKEN.search(line):
            yield number, "A marker is broken. Write <!--=NAME.key:.1f-->VALUE<!--/--> on one line."
        elif GIVEN not in line and (measured := _MEASURED.search(line)):
            yield number, f"{measured[0]!r} looks measured. Give it a marker, or end the line with {GIVEN}."


def _value(marker: re.Match[str], results: Path) -> str:
    """`KEY` is a saved figure, and `KEY~BASE` is how far it lies above another."""
    key, _, base = marker["key"].partition("~")
    try:
        value = _figure(key, results)
        if base:
            value -= _figure(base, results)
        return format(value, marker["format"] or "")
    except (LookupError, TypeError, ValueError) as error:
        raise UnknownKeyError(f"The results give no figure for {marker['key']} ({error!r}).") from None


def _figure(key: str, results: Path) -> Any:
    name, *steps = key.split(".")
    path = results / f"{name}.json"
    if not path.is_file():
        raise UnknownKeyError(f"There is no {path.name}. Run `python -m benchmarks.{name}`.")
    value: Any = json.loads(path.read_text(encoding="utf-8"))
    for step in steps:
        value = value[int(step)] if isinstance(value, list) else value[step]
    if value is None or isinstance(value, dict | list):
        raise TypeError("not a figure")
    return value
