"""Times as files spell them."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import TextIO

from kgmem.errors import InvalidInputError
from kgmem.validation import as_time

_NUMBER = re.compile(r"\d{1,19}(?:[.,]\d+)?")
_COMPACT = re.compile(r"(?:19|20)\d\d[01]\d[0-3]\d(?:\d{6})?")
_YEAR_LAST = r"(?<![\d:./-])(\d{1,2})([/.-]) ?(\d{1,2})\2 ?(\d{4}|\d\d)(?!\d)"
# Only dates that open a field or a line say how the file orders them; those in sentences do not.
_FIELD_DATE = re.compile(rf"""(?:^|["(\[,;|\t]|Date:) ?{_YEAR_LAST}(?! +[^\W\d]{{3}})""", re.MULTILINE)
# Abbreviations with one common meaning. CST, IST and BST have several.
_ZONE_HOURS = {
    **{"UTC": 0, "GMT": 0, "Z": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3},
    **{"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7},
    **{"JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Clock:
    """Reads one file's times. Whether 01/02/2024 is in January is settled by the file's other dates."""

    def __init__(self, open_file: Callable[[], TextIO]) -> None:
        self._open_file = open_file

    def __call__(self, value: object) -> datetime | None:
        return parse_time(value, lambda: self._day_first)

    @cached_property
    def _day_first(self) -> bool | None:
        orders = set()
        with self._open_file() as text:
            while block := text.read(2**20) + text.readline(2**20):
                for first, _, second, _ in _FIELD_DATE.findall(block):
                    if min(int(first), int(second)) <= 12 < max(int(first), int(second)) <= 31:
                        orders.add(int(first) > 12)
        return orders.pop() if len(orders) == 1 else None


def parse_time(value: object, day_first: Callable[[], bool | None] = lambda: None) -> datetime | None:
    """ISO text, a spelled-out date, Unix time or a spreadsheet's day number. Without a zone it is UTC."""
    text = "" if value is None else " ".join(str(value).split())
    if text.lower() in ("", "0", "0.0", "-", "null", "none", "nan", "nat", "n/a", "na"):
        return None
    try:
        if isinstance(value, str | int | float) and len(text) <= 100:
            return as_time(_parse(text, day_first), "The value")
    except (ValueError, ArithmeticError):
        pass
    raise InvalidInputError(f"{text!r:.100} is not a whole date. Write it like 2024-05-08 13:56+02:00.")


def _parse(text: str, day_first: Callable[[], bool | None]) -> datetime:
    if _NUMBER.fullmatch(text) and not _COMPACT.fullmatch(text):
        return _from_number(float(text.replace(",", ".")))
    if not text.isdigit():
        try:
            return datetime.fromisoformat(text)
        except ValueError:
            pass
    return _spelled(re.sub(_YEAR_LAST, lambda date: _year_first(date, day_first), text, count=1))


def _from_number(number: float) -> datetime:
    if 20_000 <= number < 80_000:
        return _SPREADSHEET_EPOCH + timedelta(seconds=round(number * 86_400))
    if number < 1e8:
        raise ValueError("too small for Unix time")
    while number >= 1e11:  # milliseconds, microseconds or nanoseconds
        number /= 1000
    return _UNIX_EPOCH + timedelta(seconds=number)


def _year_first(date: re.Match[str], day_first: Callable[[], bool | None]) -> str:
    first, second, year = int(date[1]), int(date[3]), int(date[4])
    if year < 100:
        year += 2000 if year < 70 else 1900
    if first == second or max(first, second) > 12:
        is_day_first = first > 12
    elif (settled := day_first()) is not None:
        is_day_first = settled
    elif date[2] == ".":  # wherever dates are written with dots, the day comes first
        is_day_first = True
    else:
        raise InvalidInputError(
            f"The date {date[0]!r} is ambiguous, and the file's other dates do not settle it. "
            f"Write it as {year}-{first:02}-{second:02} or {year}-{second:02}-{first:02}."
        )
    month, day = first, second
    if is_day_first:
        month, day = second, first
    return f"{datetime(year, month, day, tzinfo=UTC):%Y-%m-%d}"


def _spelled(text: str) -> datetime:
    from dateutil import parser

    text = re.sub(r"\([^()]*\)", " ", text)  # a weekday, or a zone's long name
    text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", " ", text)  # dateutil reads GMT+2 as two hours behind
    text = re.sub(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]", r"\1-\2-\3 ", text)
    # dateutil fills in what is missing, so a date is whole only if two defaults give the same result.
    times = {
        parser.parse(text, default=datetime(*default), tzinfos=_offset)  # noqa: DTZ001
        for default in ((2000, 1, 1), (2004, 3, 3))
    }
    if len(times) > 1:
        raise ValueError("no year, month or day")
    return times.pop()


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if seconds is not None or zone is None:
        return seconds
    if zone not in _ZONE_HOURS:
        raise InvalidInputError(
            f"The time zone {zone} is unknown or ambiguous. Use an offset such as +02:00."
        )
    return _ZONE_HOURS[zone] * 3600
