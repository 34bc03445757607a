"""A set of passages to search, in the two forms that the indexes need: Cypher values and a Lucene query."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Self

from kgmem.records import Kind, Metadata
from kgmem.store import keys
from kgmem.store.graph import Row

# What is undated begins in the far past, so a time filter starts just after that. The vector index compares
# numbers as doubles, which that far from 1970 tell milliseconds apart but not microseconds.
UNDATED = keys.time_key(keys.FAR_PAST)
_START_OF_TIME = UNDATED + 1000
_END_OF_TIME = keys.time_key(keys.FAR_FUTURE) - 1000


@dataclass(frozen=True, kw_only=True, slots=True)
class Slice:
    """The passages that pass every test given, and how many of them each index is to find."""

    namespaces: tuple[str, ...]
    kinds: tuple[Kind, ...]
    limit: int = 0
    moment: datetime | None = None  # only what had been said by then, and facts that held then
    session_id: str | None = None
    speaker: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    where: Metadata = field(default_factory=dict)

    @property
    def is_timed(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def needs_recheck(self) -> bool:
        """Whether the Lucene query, which knows only whole days, lets too much through."""
        return self.is_timed or self.moment is not None

    def finding(self, limit: int) -> Self:
        return replace(self, limit=limit)

    def values(self) -> Row:
        """The `s` of search.cypher."""
        session = self.session_id and keys.session_key(self.session_id)
        speaker = self.speaker and keys.speaker_key(self.speaker)
        moment = min(keys.time_key(self.moment), _END_OF_TIME) if self.moment else _END_OF_TIME
        first = max(keys.time_key(self.since or keys.FAR_PAST), _START_OF_TIME) if self.is_timed else UNDATED
        last = min(moment, max(keys.time_key(self.until) - 1, UNDATED)) if self.until else moment
        return {
            "namespaces": [keys.namespace_key(namespace) for namespace in self.namespaces],
            "kinds": list(self.kinds),
            "limit": self.limit,
            "first": first,
            "last": last,
            "moment": moment,
            "session": session,
            "speaker": speaker,
            "tags": [*filter(None, (session, speaker)), *(keys.metadata_key(*p) for p in self.where.items())],
        }

    def lucene(self, terms: Mapping[str, float] | None = None) -> str:
        """A query for the slice, scored by the weighted `terms` alone."""
        values = self.values()
        clauses = [f"+tags:({' '.join(any_of)})^0" for any_of in (values["namespaces"], self.kinds)]
        clauses += [f"+tags:{tag}^0" for tag in values["tags"]]
        if self.is_timed:
            clauses.append(f"+day:[{keys.day_key(values['first'])} TO {keys.day_key(values['last'])}]^0")
        if terms:
            clauses.append(
                f"+terms:({' '.join(f'{_quoted(t)}^{weight:.3f}' for t, weight in terms.items())})"
            )
        return " ".join(clauses)


def _quoted(term: str) -> str:
    return '"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"'
