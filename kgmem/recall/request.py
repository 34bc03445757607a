"""A question and its options, as the caller gave them and as checked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import get_args

from kgmem.errors import InvalidInputError
from kgmem.records import Metadata, Scope, Time
from kgmem.validation import as_count, as_metadata, as_name, as_text, as_time

MAX_QUERY_CHARACTERS = 100_000
MAX_LIMIT = 1_000
MAX_EXCLUDED = 10_000
MAX_WHERE_KEYS = 100


@dataclass(frozen=True, kw_only=True, slots=True)
class Options:
    """A request's values, each in one form."""

    query: str
    rewordings: tuple[str, ...]
    limit: int
    scope: Scope
    session_id: str | None
    current_session: str | None
    speaker: str | None
    since: datetime | None
    until: datetime | None
    where: Metadata
    exclude: frozenset[str]
    as_of: datetime | None
    now: datetime | None
    min_score: float | None
    explain: bool


@dataclass(frozen=True, slots=True)
class Request:
    """The arguments of `Memory.recall`. Making one checks them, before any I/O."""

    query: str
    limit: int = 10
    scope: Scope = "all"
    session_id: str | None = None
    current_session: str | None = None
    speaker: str | None = None
    since: Time | None = None
    until: Time | None = None
    where: Metadata | None = None
    exclude: Iterable[str] = ()
    as_of: Time | None = None
    now: Time | None = None
    min_score: float | None = None
    explain: bool = False
    rewordings: Sequence[str] = ()
    options: Options = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        options = _check(self)
        object.__setattr__(self, "options", options)
        object.__setattr__(self, "exclude", options.exclude)  # an iterator would be spent in a copy


def checked_limit(limit: object) -> int:
    count = as_count(limit, "limit")
    if count > MAX_LIMIT:
        raise InvalidInputError(f"limit is {count:,}; ask for at most {MAX_LIMIT:,}.")
    return count


def _check(request: Request) -> Options:
    for value in as_metadata(request.where, "where").values():
        if isinstance(value, dict) and any(key.startswith("$") for key in value):
            raise InvalidInputError("where only tests equality; it has no operators such as $in.")
    if request.scope not in get_args(Scope):
        raise InvalidInputError(f"scope is {request.scope!r}; use 'all', 'session' or 'knowledge'.")
    since, until = as_time(request.since, "since"), as_time(request.until, "until")
    if since and until and since > until:
        raise InvalidInputError(f"since ({since}) is after until ({until}); swap them.")
    where = as_metadata(request.where, "where")
    if len(where) > MAX_WHERE_KEYS:
        raise InvalidInputError(f"where has {len(where):,} keys; use at most {MAX_WHERE_KEYS}.")
    return Options(
        query=as_text(request.query, "The query", MAX_QUERY_CHARACTERS),
        rewordings=tuple(as_text(text, "A rewording", MAX_QUERY_CHARACTERS) for text in request.rewordings),
        limit=checked_limit(request.limit),
        scope=request.scope,
        session_id=_optional_name(request.session_id, "session_id"),
        current_session=_optional_name(request.current_session, "current_session"),
        speaker=_optional_name(request.speaker, "speaker"),
        since=since,
        until=until,
        where=where,
        exclude=_ids(request.exclude),
        as_of=as_time(request.as_of, "as_of"),
        now=as_time(request.now, "now"),
        min_score=_score(request.min_score),
        explain=request.explain,
    )


def _optional_name(value: object, what: str) -> str | None:
    return None if value is None else as_name(value, what)


def _ids(exclude: object) -> frozenset[str]:
    if isinstance(exclude, str | bytes) or not isinstance(exclude, Iterable):
        raise InvalidInputError(f"exclude must be a list of ids, not {type(exclude).__name__}.")
    ids = frozenset(as_text(id, "An id in exclude") for id in exclude)
    if len(ids) > MAX_EXCLUDED:
        raise InvalidInputError(f"exclude has {len(ids):,} ids; give at most {MAX_EXCLUDED:,}.")
    return ids


def _score(value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidInputError(f"min_score must be a number from 0 to 1, not {value!r}.")
    return float(value)
