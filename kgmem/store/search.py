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

# How far the graph is followed, from each search's best finds.
EXPANSION = {
    "seeds": 25,  # bring the two turns on either side
    "bridge_seeds": 3,  # bring what mentions the same entities
    "hub": 20,  # an entity with more mentions than this links nothing in particular
    "second_hub": 4,  # the same, for a second step
    "small_session": 30,  # the very best finds bring their whole session, if it is no longer than this
}


class Link(NamedTuple):
    """How the graph reached a passage from `seed`, an item of the same namespace."""

    relationship: str
    seed: str
    fan_out: int  # how many other items the same way leads to
    between: Sequence[tuple[Any, str, str]]  # the kind, id and text of each node on the way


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
    sources: Sequence[str] | None
    cosine: float | None  # None while it or the question has no vector
    keyword: float  # Lucene's BM25; 0 unless the full-text index found it
    from_vector_index: bool
    at_cut: bool  # the last that a search was allowed to find, so there may be more
    links: Sequence[Link]
    traits: Sequence[Any]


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
        rows = self.database.read(statement("search.speakers"), {"queries": queries}) if names else []
        return [names[row["i"]] for row in rows]

    def candidates(
        self, plan: Plan, vector: Sequence[float] | None, terms: Mapping[str, float], traits: Sequence[str]
    ) -> tuple[list[Passage], int]:
        """The passages that any arm finds, and the generation that the store is now at."""
        arms, parameters = self._vector_arms(plan.searched if vector else ())
        weighted = list(terms.items())
        keywords = [
            {
                "slice": part.values(),
                "lucene": part.lucene(dict(weighted[start : start + TERMS_PER_QUERY])),
                "options": {} if part.needs_recheck else {"limit": part.limit},
                "batch": start,
            }
            for part in plan.searched
            for start in range(0, len(weighted), TERMS_PER_QUERY)
        ]
        (row,) = self._read(
            "candidates",
            [*arms, statement("search.keyword_arm")],
            parameters
            | _admission(plan)
            | EXPANSION
            | {"vector": vector, "keywords": keywords}
            | {"most": max(part.limit for part in plan.searched)},
            traits="[" + ", ".join(f"p.{name}" for name in traits) + "]",
        )
        return [_passage(*columns) for columns in row["rows"]], row["generation"]

    def winners(
        self, plan: Plan, chosen: Sequence[tuple[str, str, int | None]], moment: datetime
    ) -> list[Row]:
        """The `columns`, matching `passage` and `outdated` state of each (namespace, id, chunk)."""
        parameters = {"winners": [list(key) for key in chosen], "moment": keys.utc(moment)}
        return (
            self.database.read(statement("search.winners"), parameters | _admission(plan)) if chosen else []
        )

    def vectors_of(self, namespace: str, id: str) -> tuple[list[list[float]], int] | None:
        """An item's vectors, one a chunk, and the store's generation. None if there is no such item."""
        text = statement("search.vectors_of", generation=self.generation)
        rows = self.database.read(text, {"ns": namespace, "id": id})
        return (rows[0]["vectors"], rows[0]["generation"]) if rows else None

    def nearest(
        self, slices: Sequence[Slice], vectors: Sequence[Sequence[float]], id: str, limit: int
    ) -> list[Neighbour]:
        """The items nearest to the mean of an item's vectors, the item itself left out."""
        mean = [sum(column) / len(vectors) for column in zip(*vectors, strict=True)]
        depth = 2 * limit + len(vectors)
        while True:
            arms, parameters = self._vector_arms([part.finding(depth) for part in slices])
            rows = self._read("nearest", arms, parameters | {"vector": mean, "most": depth})
            best: dict[str, Neighbour] = {}
            for row in rows:
                if row["id"] != id and row["id"] not in best:
                    best[row["id"]] = Neighbour(row["id"], row["kind"], row["chunk"], 2 * row["score"] - 1)
            if len(best) >= limit or len(rows) < depth:
                return list(best.values())[:limit]
            depth *= 4  # a few long items' chunks took the places

    def nearest_messages(self, namespace: str, id: str, limit: int) -> list[tuple[str, float]]:
        """The id and cosine of the messages nearest to an item; none while it has no vector."""
        vectors, _ = self.vectors_of(namespace, id) or ([], 0)
        messages = Slice(namespaces=(namespace,), kinds=("message",))
        return [(n.id, n.cosine) for n in self.nearest([messages], vectors, id, limit)] if vectors else []

    def _vector_arms(self, slices: Sequence[Slice]) -> tuple[list[str], Row]:
        """An arm for each set of tests in use. Slices are data, so most questions share one cached plan."""
        groups: dict[tuple[str, ...], list[Row]] = (
            {(): [], ("in_period",): []} if self.filters_vectors else {}
        )
        exact = []
        for part in slices:
            if part.where or not self.filters_vectors:
                exact.append(part.values() | {"lucene": part.lucene()})
            else:
                used = {"in_session": part.session_id, "by_speaker": part.speaker, "in_period": part.is_timed}
                groups.setdefault(tuple(test for test in used if used[test]), []).append(part.values())
        arms, parameters = [statement("search.exact_arm")], {"exact": exact}
        for tests, group in groups.items():
            name = "_".join(("slices", *tests))
            condition = " AND ".join(statement(f"search.{test}") for test in ("in_slice", *tests))
            arms.append(statement("search.vector_arm", slices=name, tests=condition))
            parameters[name] = group
        return arms, parameters

    def _read(self, name: str, arms: Sequence[str], parameters: Row, **parts: str) -> list[Row]:
        text = statement(
            f"search.{name}", arms="\nUNION ALL\n".join(arms), generation=self.generation, **parts
        )
        return self.database.read(("CYPHER 25\n" if self.filters_vectors else "") + text, parameters)


def _admission(plan: Plan) -> Row:
    return {"admitted": [part.values() for part in plan.admitted], "facts_by_source": plan.facts_by_source}


def _passage(*columns: Any) -> Passage:
    *plain, similarity, scores, at_cut, links, traits = columns
    by_batch = dict(scores)  # slices overlap, and BM25 adds up over the batches of a long question
    by_vector = by_batch.pop(-1, None) is not None
    cosine = None if similarity is None else 2 * similarity - 1
    keyword = sum(by_batch.values())
    return Passage._make(
        [*plain, cosine, keyword, by_vector, at_cut, [Link(*link) for link in links], traits]
    )
