"""Searching: both indexes and the graph around their best finds in one statement, then the winners' texts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from kgmem.records import Kind
from kgmem.store import keys
from kgmem.store.connection import Database, Row
from kgmem.store.slices import Slice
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
    position: int | None
    speaker: str | None  # for a fact, its subject
    role: str | None
    time: float | None  # Unix seconds
    chunk: int | None
    terms: str
    sketch: bytes | None  # see kgmem.language.sketches
    sources: Sequence[str] | None
    cosine: float | None  # None while it or the question has no vector
    keyword: float  # Lucene's BM25; 0 unless the full-text index found it
    from_vector_index: bool
    at_cut: bool  # the last that a search was allowed to find, so there may be more
    links: Sequence[Link]
    traits: Sequence[Any]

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

    def speakers(self, namespace: str, names: Sequence[str]) -> list[str]:
        """Those of the names that have spoken in the namespace."""
        queries = [Slice(namespaces=(namespace,), kinds=("message",), speaker=n).lucene() for n in names]
        rows = self._read("speakers", {"queries": queries}) if names else []
        return [names[row["i"]] for row in rows]

    def candidates(
        self, plan: Plan, vector: Sequence[float] | None, terms: Mapping[str, float], traits: Sequence[str]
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
        columns = "[" + ", ".join(f"p.{name}" for name in traits) + "]"
        (row,) = self._read(
            "candidates", parameters | _admission(plan) | EXPANSION, vector_arm=arm, traits=columns
        )
        return [_passage(*values) for values in row["rows"]], row["generation"]

    def winners(self, chosen: Sequence[tuple[str, str, int | None]], moment: datetime) -> list[Row]:
        """The `columns`, the matching `passage` and the `lapsed` facts of each (namespace, id, chunk)."""
        parameters = {"winners": [list(key) for key in chosen], "moment": keys.utc(moment)}
        return self._read("winners", parameters) if chosen else []

    def successors(self, plan: Plan, namespace: str, fact_ids: Sequence[str], moment: datetime) -> list[Row]:
        """The facts that hold in place of lapsed ones: `old`, `same`, `sources`, `columns` and `admitted`."""
        parameters = {"ns": namespace, "ids": list(fact_ids), "moment": keys.utc(moment)}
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


def _passage(*columns: Any) -> Passage:
    *plain, similarity, scores, link_lists, traits = columns
    # Slices overlap, and BM25 adds up over the batches of a long question.
    by_batch = {batch: score for batch, score, _ in scores or ()}
    from_index = by_batch.pop(_BY_VECTOR, None)
    similarity = similarity if from_index is None else from_index
    cosine = None if similarity is None else 2 * similarity - 1
    at_cut = any(last for _, _, last in scores or ())
    links = [Link(*link) for links in link_lists for link in links]
    return Passage._make(
        [*plain, cosine, sum(by_batch.values()), from_index is not None, at_cut, links, traits]
    )
