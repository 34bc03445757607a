"""Searching: both indexes and the graph around their best finds in one statement, then the winners' texts."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import starmap
from typing import Any, NamedTuple

from kgmem.records import Hit
from kgmem.store import features, keys
from kgmem.store.connection import Database
from kgmem.store.graph import Row
from kgmem.store.rows import in_offset
from kgmem.store.slices import UNDATED, Slice
from kgmem.store.statements import statement
from kgmem.text.entities import fold

TERMS_PER_QUERY = 500  # Lucene refuses more than 1,024 clauses
MOST_NAMESAKES = 60  # among more names that start alike, none is guessed to be short for another
MOST_SCANNED = 500  # passages that pass `where`. For more, the vector index is quicker
_DEEPER = (2, 8, 32, 128)  # how many times the wanted number it is then asked for, until enough pass
_DEEPEST = 10_000
_BY_VECTOR = -1  # in place of the number of a batch of terms

# How far the graph is followed, from each search's best finds.
EXPANSION = {
    "seeds": 25,  # bring the two turns on either side
    "bridge_seeds": 3,  # bring what mentions the same entities
    "hub": 25,  # an entity or a session with more messages than this links nothing in particular
    "rare": 5,  # the same, for a second step
    "most_namesakes": MOST_NAMESAKES,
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
    # Where the seed only has a name like the hub's: that name, then all that start as it does.
    guessed_from: Sequence[str] = ()


@dataclass
class Passage(features.Description):
    """A candidate: a short item, or one chunk of a long one, and how a search came to it."""

    position: int | None
    time: float | None  # Unix seconds
    terms: frozenset[str]
    replied_terms: frozenset[str]  # of the other speaker's turn before it, be that a candidate or not
    sketch: bytes  # see kgmem.models.sketches
    sources: Sequence[str]  # a fact's
    cosine: float | None  # None while it or the question has no vector
    keyword: float  # Lucene's BM25; 0 unless the full-text index found it
    from_vector_index: bool
    at_cut: bool  # the last that a search was allowed to find, so there may be more
    links: list[Link]
    is_statement: bool = False
    fact_count: int = 0  # of the facts that were drawn from it

    @property
    def key(self) -> tuple[str, str]:
        return self.namespace, self.id

    @property
    def from_index(self) -> bool:
        return self.from_vector_index or self.keyword > 0


class KnownName(NamedTuple):
    spelling: str | None  # that of the entity with this name, if there is one
    namesakes: Sequence[str]  # the names that start as it does


class SessionSpan(NamedTuple):
    """When a session's first and last turns were said, in Unix seconds."""

    start: float
    end: float
    id: str


class Believed(NamedTuple):
    """A fact that is an item, or was drawn from one."""

    id: str
    subject: str
    predicate: str
    text: str
    newest: str | None  # the last in the chain of facts that seem to update it


class Winner(NamedTuple):
    hit: Hit  # not yet scored
    facts: Sequence[Believed]
    lapsed: Sequence[str]  # the facts drawn from it that no longer hold


class Successor(NamedTuple):
    """A fact that holds in place of a lapsed one."""

    hit: Hit
    same_value: bool
    sources: Sequence[str]
    admitted: bool  # by the scope and the filters


class Neighbour(NamedTuple):
    id: str
    chunk: int | None
    cosine: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Selection:
    """What to search, and what the graph may add."""

    searched: Sequence[Slice]
    admitted: Sequence[Slice]
    facts_by_source: bool = False  # a fact is admitted only through an admitted message that supports it


@dataclass(frozen=True)
class Search:
    """The indexes of one embedder generation. With no `filters_vectors`, vectors are compared one by one."""

    database: Database
    generation: int
    filters_vectors: bool

    def names(
        self, namespace: str, speakers: Sequence[str], entities: Sequence[str] = ()
    ) -> tuple[dict[str, str], dict[str, KnownName]]:
        """The whole name of each speaker whose name or first name is asked for, and each entity's names."""
        if not (speakers or entities):
            return {}, {}
        parameters = {
            "ns": namespace,
            "ns_key": keys.namespace_key(namespace),
            "keys": list(map(keys.speaker_key, speakers)),
            "names": [[name, keys.entity_id(fold(name))] for name in entities],
            "most_namesakes": MOST_NAMESAKES,
        }
        (row,) = self._read("names", parameters)
        known = {}
        for name, spelling, namesakes in row["entities"]:
            known[name] = KnownName(spelling, namesakes if len(namesakes) < MOST_NAMESAKES else ())
        return _speakers(speakers, dict(row["speakers"])), known

    def session_spans(self, namespace: str) -> list[SessionSpan]:
        """In the order of their starts. An undated turn counts from when it was stored."""
        spans = []
        for row in self._read("session_spans", {"ns": namespace}):
            start, end = sorted(row["times"])
            spans.append(SessionSpan(start / 1e6, end / 1e6, row["id"]))
        return sorted(spans)

    def session_rows(self, admitted: Slice, ids: Sequence[str]) -> list[Passage]:
        """The sessions' summaries and last turns, as many as the slice's limit."""
        parameters = {"ns": admitted.namespaces[0], "ids": list(ids), "most": admitted.limit, "vector": None}
        rows = self._read("session_rows", parameters | {"admitted": [admitted.values()]})
        return [_passage(row["row"]) for row in rows]

    def candidates(
        self, selection: Selection, vector: Sequence[float] | None, terms: Mapping[str, float]
    ) -> tuple[list[Passage], int]:
        """The passages that any arm finds, and the generation that the store is now at."""
        # One statement has one set of index tests, so a slice with others is searched by keyword alone.
        tests = _tests(selection.searched[0])
        alike = [part for part in selection.searched if _tests(part) == tests]
        arm, by_vector = self._vector_arm(alike, vector)
        most = max(part.limit for part in selection.searched)
        parameters = {
            "vector": vector,
            "by_vector": by_vector if vector else [],
            "by_keyword": _keyword_searches(selection.searched, terms),
            "most": most,
            "depth": most,
        }
        (row,) = self._read("candidates", parameters | _admission(selection) | EXPANSION, vector_arm=arm)
        return list(map(_passage, row["rows"])), row["generation"]

    def winners(self, chosen: Sequence[tuple[str, str, int | None]], moment: datetime) -> list[Winner]:
        """Each (namespace, id, chunk) that still exists, as it stands at `moment`."""
        if not chosen:
            return []
        rows = self._read("winners", {"winners": list(map(list, chosen)), "moment": keys.time_key(moment)})
        winners = []
        for row in rows:
            facts = sorted(map(Believed._make, row["facts"]), key=lambda fact: fact.text)
            winners.append(Winner(_hit(row["columns"], row["passage"]), facts, sorted(row["lapsed"])))
        return winners

    def successors(
        self, selection: Selection, namespace: str, fact_ids: Sequence[str], moment: datetime
    ) -> dict[str, list[Successor]]:
        """For each lapsed fact, those that hold in its place at `moment`."""
        found: dict[str, list[Successor]] = {id: [] for id in fact_ids}
        if fact_ids:
            parameters = {"ns": namespace, "ids": list(fact_ids), "moment": keys.time_key(moment)}
            for row in self._read("successors", parameters | _admission(selection)):
                successor = Successor(_hit(row["columns"]), row["same"], row["sources"], row["admitted"])
                found[row["old"]].append(successor)
        return found

    def vectors_of(self, namespace: str, id: str) -> tuple[list[list[float]], int] | None:
        """An item's vectors, one a chunk, and the store's generation. None if there is no such item."""
        if rows := self._read("vectors_of", {"ns": namespace, "id": id}):
            return rows[0]["vectors"], rows[0]["generation"]
        return None

    def nearest(
        self, slices: Sequence[Slice], vectors: Sequence[Sequence[float]], id: str, limit: int
    ) -> list[Neighbour]:
        """The items nearest to the mean of an item's vectors, but for the item and for repetitions."""
        mean = [sum(column) / len(vectors) for column in zip(*vectors, strict=True)]
        arm, by_vector = self._vector_arm(slices, mean)
        depth = 2 * limit + len(vectors)
        while True:
            rows = self._read(
                "nearest",
                {"by_vector": by_vector, "vector": mean, "most": depth, "depth": depth},
                vector_arm=arm,
            )
            best: dict[str, Neighbour] = {}
            at_hand = {id, *(row["id"] for row in rows)}
            for row in rows:
                if row["id"] != id and row["id"] not in best and at_hand.isdisjoint(row["quoted"]):
                    best[row["id"]] = Neighbour(row["id"], row["chunk"], _cosine(row["score"]))
            if len(best) >= limit or len(rows) < depth:
                return list(best.values())[:limit]
            depth *= 4  # a few long items' chunks took the places

    def _vector_arm(self, slices: Sequence[Slice], vector: Sequence[float] | None) -> tuple[str, list[Row]]:
        """The part of a statement that searches by vector, and what it is to search."""
        searches = [part.values() | {"batch": _BY_VECTOR} for part in slices]
        if self.filters_vectors and not slices[0].where:
            return statement("search.vector_arm", tests=_tests(slices[0])), searches
        queries = [part.lucene() for part in slices]
        for search, lucene in zip(searches, queries, strict=True):
            search["lucene"] = lucene
        if not (self.filters_vectors and vector):
            return statement("search.exact_arm"), searches
        counts = self._read("passing", {"lucene": queries, "most": MOST_SCANNED + 1})
        for search, part, row in zip(searches, slices, counts, strict=True):
            if row["count"] > MOST_SCANNED:
                search["found"] = self._nearest_passing(part, vector)
        return statement("search.where_arm"), searches

    def _nearest_passing(self, part: Slice, vector: Sequence[float]) -> list[Row] | None:
        """From the vector index. None if too little of what is near passes `where`."""
        parameters = {"slice": part.values(), "vector": vector, "most": part.limit}
        for factor in _DEEPER:
            depth = min(factor * part.limit, _DEEPEST)
            (row,) = self._read("nearest_passing", parameters | {"depth": depth}, tests=_tests(part))
            if len(row["passing"]) == part.limit or row["seen"] < depth:
                return list(row["passing"])
        return None

    def _read(self, name: str, parameters: Row, **parts: str) -> list[Row]:
        text = statement(f"search.{name}", **parts, generation=self.generation)
        return self.database.read(
            f"CYPHER {25 if self.filters_vectors else 5} {_OPTIONS}\n{text}", parameters
        )


def _speakers(names: Sequence[str], cards: Mapping[str, str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for name in names:
        if card := cards.get(keys.speaker_key(name)):
            passage = features.decode(card)
            speaker = passage.speaker or passage.role
            if speaker and speaker not in found.values() and (name[0].isupper() or " " not in speaker):
                found[name] = speaker
    return found


def _tests(part: Slice) -> str:
    """What the vector index must test for this slice, beside what it tests for all."""
    tests = []
    if part.session_id:
        tests.append(statement("search.in_session"))
    if part.speaker:
        tests.append(statement("search.by_speaker"))
    if not part.statements:
        tests.append(statement("search.no_statements"))
    return " ".join(tests)


def _keyword_searches(slices: Sequence[Slice], terms: Mapping[str, float]) -> list[Row]:
    """One for each slice and each batch of terms."""
    weighted, searches = list(terms.items()), []
    for part in slices:
        options = {} if part.needs_recheck else {"limit": part.limit}
        for start in range(0, len(weighted), TERMS_PER_QUERY):
            lucene = part.lucene(dict(weighted[start : start + TERMS_PER_QUERY]))
            searches.append(part.values() | {"lucene": lucene, "options": options, "batch": start})
    return searches


def _admission(selection: Selection) -> Row:
    admitted = [part.values() for part in selection.admitted]
    return {"admitted": admitted, "facts_by_source": selection.facts_by_source}


def _passage(row: Sequence[Any]) -> Passage:
    described, position, from_key, terms, sketch, fact, similarity, scores, links, replied, facts = row
    sources, is_statement = fact or ((), False)
    # Slices overlap, and BM25 adds up over the batches of a long question.
    by_batch, at_cut = {}, False
    for batch, score, is_last in scores or ():
        by_batch[batch] = score
        at_cut |= is_last
    from_vector_index = _BY_VECTOR in by_batch
    similarity = by_batch.pop(_BY_VECTOR, similarity)
    card = features.decode(described)
    # By position: for a recall's hundreds of rows, keywords cost a millisecond.
    return Passage(
        card.namespace,
        card.id,
        card.kind,
        card.session_id,
        card.speaker,
        card.role,
        card.chunk,
        card.features,
        position,
        None if from_key == UNDATED else from_key / 1e6,
        _term_set(terms),
        _term_set(replied or ""),
        sketch or b"",
        sources or (),
        None if similarity is None else _cosine(similarity),
        sum(by_batch.values()),
        from_vector_index,
        at_cut,
        list(starmap(Link, links)),
        is_statement,
        facts,
    )


@lru_cache(features.DECODED)
def _term_set(terms: str) -> frozenset[str]:
    return frozenset(terms.split())


def _cosine(similarity: float) -> float:
    """Neo4j rescales it to lie between 0 and 1."""
    return 2 * similarity - 1


def _hit(columns: Row, passage: str | None = None) -> Hit:
    at = None
    if columns["at"] is not None:
        at = in_offset(keys.time_of(columns["at"]), columns["utc_offset"])
    return Hit(
        id=columns["id"],
        kind=columns["kind"],
        namespace=columns["namespace"],
        text=columns["text"],
        score=0.0,
        speaker=columns["speaker"],
        at=at,
        session_id=columns["session_id"],
        metadata=json.loads(columns["metadata"] or "{}"),
        role=columns["role"],
        position=columns["position"],
        title=columns["title"],
        passage=passage,
    )
