"""Searching: both indexes and the graph around their best finds in one statement, then the winners' texts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from kgmem.records import Kind
from kgmem.store import keys
from kgmem.store.connection import Database
from kgmem.store.graph import Row
from kgmem.store.slices import UNDATED, Slice
from kgmem.store.statements import statement

TERMS_PER_QUERY = 500  # Lucene refuses more than 1,024 clauses
_BY_VECTOR = -1  # in place of the number of a batch of terms

# How far the graph is followed, from each search's best finds.
EXPANSION = {
    "seeds": 25,  # bring the two turns on either side
    "bridge_seeds": 3,  # bring what mentions the same entities
    "hub": 25,  # an entity or a session with more messages than this links nothing in particular
    "rare": 5,  # the same, for a second step
}

# Left alone, Neo4j plans a statement anew whenever the data has grown, which stalls a recall for a second.
# These statements start from an index whatever the statistics say.
_OPTIONS = "replan=skip"


class Link(NamedTuple):
    """How the graph reached a passage from `seed`, an item of the same namespace."""

    relationship: str
    seed: str
    fan_out: int  # how many other items the same way leads to
    hub_id: str | None  # the entity or the session between the two
    hub_name: str | None


class Passage(NamedTuple):
    """A candidate: a short item, or one chunk of a long one."""

    namespace: str
    id: str
    kind: Kind
    session_id: str | None
    speaker: str | None  # for a fact, its subject
    role: str | None
    chunk: int | None
    traits: Sequence[Any]  # see kgmem.text.traits
    position: int | None
    time: float | None  # Unix seconds
    terms: str
    sketch: bytes | None  # see kgmem.models.sketches
    sources: Sequence[str] | None
    cosine: float | None  # None while it or the question has no vector
    keyword: float  # Lucene's BM25; 0 unless the full-text index found it
    from_vector_index: bool
    at_cut: bool  # the last that a search was allowed to find, so there may be more
    links: Sequence[Link]

    @property
    def from_index(self) -> bool:
        return self.from_vector_index or self.keyword > 0


class Neighbour(NamedTuple):
    id: str
    kind: Kind
    chunk: int | None
    cosine: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Plan:
    """What to search, and what the graph may add."""

    searched: Sequence[Slice]
    admitted: Sequence[Slice]
    facts_by_source: bool  # a fact is admitted only through an admitted message that supports it


@dataclass(frozen=True)
class Search:
    """The indexes of one embedder generation. With no `filters_vectors`, vectors are compared one by one."""

    database: Database
    generation: int
    filters_vectors: bool

    def speakers(self, namespace: str, names: Sequence[str]) -> dict[str, str]:
        """Those of the names that are a speaker's name or first name, each with that speaker's whole name."""
        asked = {name: keys.speaker_key(name) for name in names}
        parameters = {"ns_key": keys.namespace_key(namespace), "keys": list(asked.values())}
        known = {row["key"]: row["speaker"] for row in self._read("speakers", parameters)} if names else {}
        found: dict[str, str] = {}
        for name, key in asked.items():
            speaker = known.get(key)
            if speaker and speaker not in found.values() and (name[0].isupper() or " " not in speaker):
                found[name] = speaker
        return found

    def candidates(
        self, plan: Plan, vector: Sequence[float] | None, terms: Mapping[str, float]
    ) -> tuple[list[Passage], int]:
        """The passages that any arm finds, and the generation that the store is now at."""
        # One statement has one set of index tests, so a slice with others is searched by keyword alone.
        tests = _tests(plan.searched[0])
        arm, by_vector = self._vector_arm([part for part in plan.searched if _tests(part) == tests])
        weighted = list(terms.items())
        by_keyword = [
            part.values()
            | {
                "lucene": part.lucene(dict(weighted[start : start + TERMS_PER_QUERY])),
                "options": {} if part.needs_recheck else {"limit": part.limit},
                "batch": start,
            }
            for part in plan.searched
            for start in range(0, len(weighted), TERMS_PER_QUERY)
        ]
        parameters = {
            "vector": vector,
            "by_vector": by_vector if vector else [],
            "by_keyword": by_keyword,
            "most": max(part.limit for part in plan.searched),
        }
        (row,) = self._read("candidates", parameters | _admission(plan) | EXPANSION, vector_arm=arm)
        return _passages(row["rows"]), row["generation"]

    def winners(self, chosen: Sequence[tuple[str, str, int | None]], moment: datetime) -> list[Row]:
        """The `columns`, the matching `passage` and the `lapsed` facts of each (namespace, id, chunk)."""
        parameters = {"winners": [list(key) for key in chosen], "moment": keys.time_key(moment)}
        return self._read("winners", parameters) if chosen else []

    def successors(self, plan: Plan, namespace: str, fact_ids: Sequence[str], moment: datetime) -> list[Row]:
        """The facts that hold in place of lapsed ones: `old`, `same`, `sources`, `columns` and `admitted`."""
        parameters = {"ns": namespace, "ids": list(fact_ids), "moment": keys.time_key(moment)}
        return self._read("successors", parameters | _admission(plan)) if fact_ids else []

    def vectors_of(self, namespace: str, id: str) -> tuple[list[list[float]], int] | None:
        """An item's vectors, one a chunk, and the store's generation. None if there is no such item."""
        rows = self._read("vectors_of", {"ns": namespace, "id": id})
        return (rows[0]["vectors"], rows[0]["generation"]) if rows else None

    def nearest(
        self, slices: Sequence[Slice], vectors: Sequence[Sequence[float]], id: str, limit: int
    ) -> list[Neighbour]:
        """The items nearest to the mean of an item's vectors, the item itself left out."""
        mean = [sum(column) / len(vectors) for column in zip(*vectors, strict=True)]
        arm, by_vector = self._vector_arm(slices)
        depth = 2 * limit + len(vectors)
        while True:
            rows = self._read(
                "nearest", {"by_vector": by_vector, "vector": mean, "most": depth}, vector_arm=arm
            )
            best: dict[str, Neighbour] = {}
            for row in rows:
                if row["id"] != id and row["id"] not in best:
                    best[row["id"]] = Neighbour(row["id"], row["kind"], row["chunk"], 2 * row["score"] - 1)
            if len(best) >= limit or len(rows) < depth:
                return list(best.values())[:limit]
            depth *= 4  # a few long items' chunks took the places

    def _vector_arm(self, slices: Sequence[Slice]) -> tuple[str, list[Row]]:
        values = [part.values() | {"batch": _BY_VECTOR} for part in slices]
        if slices[0].where or not self.filters_vectors:
            exact = [row | {"lucene": part.lucene()} for row, part in zip(values, slices, strict=True)]
            return statement("search.exact_arm"), exact
        tests = " ".join(statement(f"search.{test}") for test in _tests(slices[0]))
        return statement("search.vector_arm", tests=tests), values

    def _read(self, name: str, parameters: Row, **parts: str) -> list[Row]:
        text = statement(f"search.{name}", **parts, generation=self.generation)
        return self.database.read(
            f"CYPHER {25 if self.filters_vectors else 5} {_OPTIONS}\n{text}", parameters
        )


def _tests(part: Slice) -> list[str]:
    return [test for test, used in (("in_session", part.session_id), ("by_speaker", part.speaker)) if used]


def _admission(plan: Plan) -> Row:
    return {"admitted": [part.values() for part in plan.admitted], "facts_by_source": plan.facts_by_source}


def _passages(rows: Sequence[Sequence[Any]]) -> list[Passage]:
    cards = json.loads("[" + ",".join(row[0] for row in rows) + "]")
    return [_passage(card, row) for card, row in zip(cards, rows, strict=True)]


def _passage(card: Sequence[Any], row: Sequence[Any]) -> Passage:
    _, position, from_key, terms, sketch, sources, similarity, scores, link_lists = row
    # Slices overlap, and BM25 adds up over the batches of a long question.
    by_batch, at_cut = {}, False
    for batch, score, is_last in scores or ():
        by_batch[batch] = score
        at_cut |= is_last
    from_vector_index = _BY_VECTOR in by_batch
    similarity = by_batch.pop(_BY_VECTOR, similarity)
    cosine = None if similarity is None else 2 * similarity - 1
    time = None if from_key == UNDATED else from_key / 1e6
    links = [Link._make(link) for links in link_lists for link in links]
    found = cosine, sum(by_batch.values()), from_vector_index, at_cut, links
    return Passage._make((*card, position, time, terms, sketch, sources, *found))
