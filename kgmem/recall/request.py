"""A question and its options, checked."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypedDict, Unpack, get_args

from kgmem.errors import InvalidInputError
from kgmem.records import Metadata, Scope, Time
from kgmem.text.english import word_set
from kgmem.validation import as_count, as_metadata, as_name, as_text, as_time

MAX_QUERY_CHARACTERS = 100_000
MAX_LIMIT = 1_000
MAX_EXCLUDED = 10_000
MAX_WHERE_KEYS = 100

# What other stores' filters would take for an operator.
_OPERATORS = word_set(
    "eq ne neq gt gte ge lt lte le in nin not_in not and or any all between exists contains icontains like "
    "regex startswith endswith > >= < <= = == !="
)

_log = logging.getLogger("kgmem")


class RecallOptions(TypedDict, total=False):
    """The options of `Memory.recall`, as a caller gives them."""

    limit: int
    scope: Scope
    session_id: str | None
    current_session: str | None
    speaker: str | None
    since: Time | None
    until: Time | None
    where: Metadata | None
    exclude: Iterable[str]
    as_of: Time | None
    now: Time | None
    min_score: float | None
    expand: bool  # the client asks its LLM, and gives the request the rewordings
    explain: bool


@dataclass(init=False)
class Request:
    """A question with each option in one form. Making one checks them, before any I/O."""

    query: str
    rewordings: Sequence[str]
    given: RecallOptions  # so that `dataclasses.replace` keeps the options

    def __init__(
        self,
        query: str,
        rewordings: Sequence[str] = (),
        given: RecallOptions | None = None,
        **options: Unpack[RecallOptions],
    ) -> None:
        options = given or options
        self.query = as_text(query, "The query", MAX_QUERY_CHARACTERS)
        self.rewordings = tuple(as_text(text, "A rewording", MAX_QUERY_CHARACTERS) for text in rewordings)
        self.limit = checked_limit(options.get("limit", 10))
        self.scope = _scope(options.get("scope", "all"))
        self.session_id = _optional_name(options.get("session_id"), "session_id")
        self.current_session = _optional_name(options.get("current_session"), "current_session")
        self.speaker = _optional_name(options.get("speaker"), "speaker")
        self.since = as_time(options.get("since"), "since")
        self.until = as_time(options.get("until"), "until")
        self.where = _where(options.get("where"))
        self.exclude = _ids(options.get("exclude", ()))
        self.as_of = as_time(options.get("as_of"), "as_of")
        self.now = as_time(options.get("now"), "now")
        self.min_score = _score(options.get("min_score"))
        self.explain = options.get("explain", False)
        if self.since and self.until and self.since > self.until:
            raise InvalidInputError(f"since ({self.since}) is after until ({self.until}); swap them.")
        self.given = options | {"exclude": self.exclude}  # an iterator would be spent in a copy

    @property
    def options(self) -> Self:
        return self


def checked_limit(limit: object) -> int:
    count = as_count(limit, "limit")
    if count > MAX_LIMIT:
        raise InvalidInputError(f"limit is {count:,}; ask for at most {MAX_LIMIT:,}.")
    return count


def _scope(scope: Scope) -> Scope:
    if scope not in get_args(Scope):
        raise InvalidInputError(f"scope is {scope!r}; use 'all', 'session' or 'knowledge'.")
    return scope


def _where(given: object) -> Metadata:
    where = as_metadata(given, "where")
    for name, value in where.items():
        if isinstance(value, dict) and any(key.startswith("$") for key in value):
            raise InvalidInputError("where only tests equality; it has no operators such as $in.")
        if isinstance(value, dict) and (operators := _OPERATORS.intersection(map(str.lower, value))):
            # It may be someone's real metadata, so it is no error.
            _log.warning(
                "where only tests equality: %r must equal that whole object, and %r is not an operator.",
                name,
                min(operators),
            )
    if len(where) > MAX_WHERE_KEYS:
        raise InvalidInputError(f"where has {len(where):,} keys; use at most {MAX_WHERE_KEYS}.")
    return where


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
