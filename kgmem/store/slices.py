"""A set of passages to search, in the two forms that the indexes need: Cypher values and a Lucene query."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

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
    statements: bool = True  # False leaves them out, and is only for a slice of facts

    @property
    def is_timed(self) -> bool:
        return self.since is not None or self.until is not None

    @property
    def needs_recheck(self) -> bool:
        """Whether the Lucene query, which knows only whole days and no predicate, lets too much through."""
        return self.is_timed or self.moment is not None or not self.statements

    def values(self) -> Row:
        """The `s` of search.cypher."""
        session = self.session_id and keys.session_key(self.session_id)
        speaker = self.speaker and keys.speaker_key(self.speaker)
        tags = list(filter(None, (session, speaker)))
        for name, value in self.where.items():
            tags.append(keys.metadata_key(name, value))
        first, last, moment = self._time_keys()
        return {
            "namespaces": list(map(keys.namespace_key, self.namespaces)),
            "kinds": list(self.kinds),
            "limit": self.limit,
            "first": first,
            "last": last,
            "moment": moment,
            "session": session,
            "speaker": speaker,
            "tags": tags,
            "statements": self.statements,
        }

    def lucene(self, terms: Mapping[str, float] | None = None) -> str:
        """A query for the slice, scored by the weighted `terms` alone."""
        values = self.values()
        clauses = [f"+tags:({' '.join(values['namespaces'])})^0", f"+tags:({' '.join(self.kinds)})^0"]
        for tag in values["tags"]:
            clauses.append(f"+tags:{tag}^0")
        if self.is_timed:
            clauses.append(f"+day:[{keys.day_key(values['first'])} TO {keys.day_key(values['last'])}]^0")
        if terms:
            weighted = " ".join(f"{_quoted(term)}^{weight:.3f}" for term, weight in terms.items())
            clauses.append(f"+terms:({weighted})")
        return " ".join(clauses)

    def _time_keys(self) -> tuple[int, int, int]:
        """The first and the last time at which a passage may begin, and the one at which it must hold."""
        moment = min(keys.time_key(self.moment or keys.FAR_FUTURE), _END_OF_TIME)
        first, last = UNDATED, moment
        if self.is_timed:
            first = max(keys.time_key(self.since or keys.FAR_PAST), _START_OF_TIME)
        if self.until:
            last = min(moment, max(keys.time_key(self.until) - 1, UNDATED))
        return first, last, moment


def _quoted(term: str) -> str:
    return '"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"'
