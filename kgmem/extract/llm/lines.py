"""The line language that a model replies in."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

from kgmem.records import FactKind

if TYPE_CHECKING:
    from lark import Lark

MAX_LINE_CHARACTERS = 4_000

_LIST_MARK = re.compile(r"^(?:[-*+•>#]+|\d{1,3}[.)])\s+")
_BOLD_KEYWORD = re.compile(r"^\*\*([A-Za-z]+:?)\*\*")
_FRAME = re.compile(r"(```|~~~)\w*|[-=*_\[\]]*")


@dataclass(frozen=True, slots=True)
class Assertion:
    turns: tuple[int, ...]
    subject: str
    predicate: str
    value: str
    since: str | None = None
    confidence: float = 1.0
    exclusive: bool | None = None
    kind: FactKind | None = None


@dataclass(frozen=True, slots=True)
class Ending:
    turns: tuple[int, ...]
    fact: int
    since: str | None = None


@dataclass(frozen=True, slots=True)
class Retraction:
    turns: tuple[int, ...]
    fact: int
    reason: str


@dataclass(frozen=True, slots=True)
class Entities:
    turns: tuple[int, ...]
    names: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Summary:
    text: str


@dataclass(frozen=True, slots=True)
class Nothing:
    """The model found nothing to write down."""


Line: TypeAlias = Assertion | Ending | Retraction | Entities | Summary | Nothing


class Rejected(Exception):
    """A line is not used, for the reason given. It never leaves the extractor."""


def lines_of(reply: str) -> list[str]:
    """A reply's lines, without the fences, bullets, quotes and emphasis that models dress them in."""
    return [line for line in map(_undressed, reply.splitlines()) if not _FRAME.fullmatch(line)]


def parse(line: str) -> Line:
    from lark import UnexpectedInput

    if len(line) > MAX_LINE_CHARACTERS:
        raise Rejected(f"longer than {MAX_LINE_CHARACTERS:,} characters")
    try:
        return _line(_parser().parse(line))
    except UnexpectedInput as error:
        raise Rejected(f"not in the line language, from column {error.column}") from None


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(files(__package__).joinpath("lines.lark").read_text("utf-8"), parser="lalr")


def _undressed(line: str) -> str:
    line = _BOLD_KEYWORD.sub(r"\1", _LIST_MARK.sub("", line.strip()))
    for mark in ("`", '"', "**"):
        if line.startswith(mark) and line.rstrip(",").endswith(mark) and not line.startswith("```"):
            return line.rstrip(",")[len(mark) : -len(mark)].strip()
    return line


def _line(tree: Any) -> Line:
    if tree.data == "nothing":
        return Nothing()
    if tree.data == "summary":
        return Summary(tree.children[0].strip())
    cited, *tokens = tree.children
    turns = tuple(dict.fromkeys(int(turn[1:]) for turn in cited.children))
    fields: list[str] = []
    details: dict[str, str] = {}
    for token in tokens:
        if token.type == "FIELD":
            fields.append(_unquoted(token))
        else:
            details[token.type] = str(token)
    match tree.data:
        case "assertion":
            return _assertion(turns, fields, details)
        case "ending":
            return Ending(turns, int(details["FACT"][1:]), _figure(details.get("SINCE")))
        case "retraction":
            return Retraction(turns, int(details["FACT"][1:]), _unquoted(details["REST"]))
        case _:
            return Entities(turns, tuple(fields))


def _assertion(turns: tuple[int, ...], fields: list[str], details: dict[str, str]) -> Assertion:
    subject, predicate, value = fields
    since = _figure(details.get("SINCE"))
    confidence = float(_figure(details.get("CONFIDENCE")) or 1)
    exclusive = {"one": True, "many": False}.get(details.get("VALUES", "").lower())
    return Assertion(
        turns, subject, predicate, value, since, confidence, exclusive, _kind(details.get("KIND", ""))
    )


def _kind(detail: str) -> FactKind | None:
    kinds: tuple[FactKind, ...] = get_args(FactKind)
    for kind in kinds:
        if detail.lower().endswith(kind):
            return kind
    return None


def _figure(detail: str | None) -> str | None:
    return detail and re.sub(r"^[^\d.]+", "", detail)


def _unquoted(field: str) -> str:
    field = field.strip()
    if re.fullmatch('"[^"]*"', field):
        return field[1:-1].strip()
    return field
