"""Reads for a person who looks through a namespace. The database filters, counts and pages."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from kgmem.errors import InvalidInputError
from kgmem.records import Document, Fact, FactKind, Item, Neighbour, Session
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import FAR_FUTURE, FAR_PAST, entity_id, time_key, utc
from kgmem.store.rows import to_document, to_fact, to_item, to_session
from kgmem.text.entities import fold

T = TypeVar("T")

MAX_FILTER_CHARACTERS = 200

# Latin, Greek and Cyrillic accents, and Hebrew and Arabic vowel points.
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u064b-\u0652]")
# Letters that pass for each other, although Unicode does not take them apart.
_ALIKE = {letter: group for group in ("oø", "lł", "dđ", "iı", "σς", "'’") for letter in group}


@dataclass(frozen=True, kw_only=True)
class Window:
    """Which page is wanted, of the things that have all the words in `containing`."""

    limit: int
    skip: int = 0
    containing: str = ""

    def values(self) -> Row:
        return {"limit": self.limit, "skip": self.skip, "words": _words(self.containing)}


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    total: int  # on all pages


class FactPage(NamedTuple):
    """The counts are of all that pass the filter, on whatever page."""

    facts: list[Fact]
    total: int
    held: int
    ended: int
    changes: list[Fact]  # the latest to end, with what replaced them


@dataclass(frozen=True, kw_only=True)
class CountedEntity:
    id: str
    name: str
    facts: int
    mentions: int


def facts(
    graph: Graph,
    window: Window,
    *,
    at: datetime,
    only_held: bool,
    kind: FactKind | None,
    about: str | None,
    changes: int,
) -> FactPage:
    """All that was ever believed, the latest to begin first. `about` is an entity's id."""
    name = "browsing.facts"
    if about:
        name = "browsing.facts_about"
    wanted = {"only_held": only_held, "kind": kind, "entity": about, "changes": changes}
    times = {"time": time_key(at), "never": time_key(FAR_PAST), "for_ever": time_key(FAR_FUTURE)}
    [row] = graph(name, **window.values(), **wanted, **times)
    page, changed = list(map(to_fact, row["page"])), list(map(to_fact, row["changes"]))
    return FactPage(page, row["total"], row["held"], row["ended"], changed)


def lately(graph: Graph, subjects: Iterable[str], now: datetime, limit: int) -> tuple[list[Fact], list[Fact]]:
    """Of facts about these names: the newest that hold, and the latest to end or be retracted."""
    keys = [entity_id(fold(name)) for name in subjects]
    [row] = graph("browsing.lately", subjects=keys, time=time_key(now), limit=limit)
    return list(map(to_fact, row["begun"])), list(map(to_fact, row["over"]))


def subjects(graph: Graph, limit: int) -> list[str]:
    """The names that most facts are about."""
    return graph.column("browsing.subjects", limit=limit)


def items(graph: Graph, ids: Iterable[str]) -> dict[str, Item]:
    """Those of the ids that exist."""
    if not (distinct := list(dict.fromkeys(ids))):
        return {}
    return {row["id"]: to_item(row) for row in graph.column("browsing.items", ids=distinct)}


def sessions_by_id(graph: Graph, ids: Iterable[str]) -> dict[str, Session]:
    if not (distinct := list(dict.fromkeys(ids))):
        return {}
    return {row["id"]: to_session(row) for row in graph.column("browsing.sessions_by_id", ids=distinct)}


def sessions(graph: Graph, window: Window, until: datetime | None) -> Page[Session]:
    """The newest first. The words are sought in the title and the id."""
    [row] = graph("browsing.sessions", **window.values(), until=utc(until))
    return Page(list(map(to_session, row["page"])), row["total"])


def documents(graph: Graph, window: Window) -> Page[Document]:
    """The last to be stored first. The words are sought in the title and the source."""
    [row] = graph("browsing.documents", **window.values())
    return Page(list(map(to_document, row["page"])), row["total"])


def entities(graph: Graph, window: Window) -> Page[CountedEntity]:
    """Those with most facts and mentions first."""
    [row] = graph("browsing.entities", **window.values())
    return Page([CountedEntity(**entity) for entity in row["page"]], row["total"])


def mentions(graph: Graph, id: str, window: Window) -> Page[Item]:
    """The messages and documents that name an entity, the newest first."""
    for row in graph("browsing.mentions", entity=id, **window.values()):
        return Page(list(map(to_item, row["page"])), row["total"])
    return Page([], 0)


def neighbours(graph: Graph, id: str, window: Window) -> dict[str, Page[Neighbour]]:
    """A page of each kind of node that is one relationship away."""
    pages = {}
    for row in graph("browsing.neighbours", id=id, **window.values()):
        found = [Neighbour(kind=row["kind"], **other) for other in row["page"]]
        pages[row["kind"]] = Page(found, row["total"])
    return pages


def _words(text: str) -> list[list[str]]:
    """Each word in lower case: as ASCII text would have it, and as a Java pattern of decomposed text."""
    if len(text) > MAX_FILTER_CHARACTERS:
        raise InvalidInputError(f"A filter takes at most {MAX_FILTER_CHARACTERS} characters; shorten it.")
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).lower())
    words = []
    # A fact's text says the predicate lives_in as "lives in".
    for word in plain.replace("_", " ").split():
        simplest, classes = "", []
        for letter in word:
            alike = _ALIKE.get(letter, letter)
            simplest += alike[0]
            classes.append("[" + "".join(f"\\x{{{ord(each):x}}}" for each in alike) + "]")
        words.append([simplest, "(?s).*" + r"\p{M}*".join(classes) + ".*"])
    return words
