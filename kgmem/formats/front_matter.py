"""The properties above a note. One that cannot be read is kept as it was written."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, time
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats.files import File
from kgmem.validation import MAX_NESTING, as_json, clean

MAX_EXPANSION = 10  # times its written size that YAML's aliases may make of it

_BLOCK = re.compile(r"\s*---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|\Z)")
_TOML_BLOCK = re.compile(r"\s*\+\+\+[ \t]*\n((?:.*\n)*?)\+\+\+[ \t]*(?:\n|\Z)")
_TOML_KEY = re.compile(r"^([\w.-]+)[ \t]*=[ \t]*(.*)", re.MULTILINE)
_KEY = re.compile(r"""^["']?([^\s#:"'-][^:\n"']{0,99}?)["']?[ \t]*:(?!//)""", re.MULTILINE)
_DATE_KEYS = (
    "date",
    "created",
    "createdat",
    "createdon",
    "datecreated",
    "creationdate",
    "published",
    "pubdate",
)
_DAY_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_.]?)([01]\d)\2([0-3]\d)(?:\d{4}|\d{6})?(?!\d)")


@dataclass(frozen=True, kw_only=True)
class FrontMatter:
    text: str = ""
    line_count: int = 0
    properties: dict[str, Any] = field(default_factory=dict)
    at: datetime | None = None  # from a property, or else the file's name

    @property
    def title(self) -> str | None:
        title = self.properties.get("title")
        return title if isinstance(title, str) else None

    @property
    def aliases(self) -> list[str]:
        aliases = self.properties.get("aliases") or self.properties.get("alias") or []
        if isinstance(aliases, str):
            aliases = aliases.split(",")
        return [alias.strip() for alias in aliases if isinstance(alias, str) and alias.strip()]


def read(file: File) -> FrontMatter:
    if (block := _TOML_BLOCK.match(file.head)) and _TOML_KEY.search(block[1]):
        parse = _toml_properties
    elif (block := _BLOCK.match(file.head)) and _KEY.match(re.sub(r"\A(?:\s*#.*\n)*\s*", "", block[1])):
        parse = _properties
    else:
        return FrontMatter(at=_date(file, {}))
    text = clean(block[1])
    properties = parse(text)
    lines = block[0].removesuffix("\n").count("\n") + 1
    return FrontMatter(text=text.strip(), line_count=lines, properties=properties, at=_date(file, properties))


def _properties(text: str) -> dict[str, Any]:
    properties = {}
    _, *parts = _KEY.split(text)
    whole = None
    for key, rest in zip(parts[::2], parts[1::2], strict=True):
        written = rest.strip()
        if not written:
            continue
        value: Any = written.strip("\"'")
        # YAML would cut "Issue #4" short, and read the link [[Ilse]] as a list in a list.
        if ("\n" in rest.rstrip() or written[0] in "[{\"'&*") and not written.startswith("[["):
            whole = _load(text) if whole is None else whole
            value = whole.get(key) or _load(f"value:{rest}").get("value") or value
        properties[key.lower()] = value
    return properties


def _toml_properties(text: str) -> dict[str, Any]:
    import tomllib

    with suppress(ValueError, RecursionError, InvalidInputError):
        loaded = as_json(_as_written(tomllib.loads(text, parse_float=str)), "A property")
        if _fits(loaded, MAX_EXPANSION * len(text)):
            return {key.lower(): value for key, value in loaded.items()}
    return {key.lower(): value.strip().strip("\"'") for key, value in _TOML_KEY.findall(text)}


def _as_written(value: object) -> object:
    """Every value as text, as in YAML's properties."""
    if isinstance(value, dict):
        return {key: _as_written(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_as_written, value))
    if isinstance(value, date | time):
        return value.isoformat()
    return value if isinstance(value, str) else str(value).lower()


def _load(text: str) -> dict[str, Any]:
    """Every value stays text, so that 007, 1.10 and no are kept as written, and no tag runs any code."""
    import yaml

    text = re.sub(r"(?m)^(\s*- +)(#[^\s'][^'\n]*|\[\[[^'\n]*\]\])[ \t]*$", r"\1'\2'", text)  # tags and links
    with suppress(yaml.YAMLError, RecursionError, InvalidInputError, ValueError, OverflowError):
        loaded = yaml.load(text, yaml.BaseLoader)
        if isinstance(loaded, dict) and _fits(loaded, MAX_EXPANSION * len(text)):
            return dict(as_json(loaded, "A property"))
    return {}


def _fits(value: object, room: int) -> bool:
    waiting = [(value, 0)]
    while waiting and room >= 0:
        part, depth = waiting.pop()
        if isinstance(part, dict):
            part = [*part, *part.values()]
        if depth > MAX_NESTING // 2:
            return False
        if isinstance(part, list):
            waiting += [(item, depth + 1) for item in part]
        room -= len(part) if isinstance(part, list | str) else 0
    return room >= 0


def _date(file: File, properties: dict[str, Any]) -> datetime | None:
    by_key = {re.sub(r"[\W_]", "", key): value for key, value in properties.items()}
    written = [by_key.get(key) for key in _DATE_KEYS]
    if day := _DAY_IN_NAME.search(file.stem):
        written.append(f"{day[1]}-{day[3]}-{day[4]}")
    for value in written:
        with suppress(InvalidInputError):
            if isinstance(value, str) and (at := file.clock(value.strip("[]"))):
                return at
    return None
