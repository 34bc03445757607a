"""The calendar periods that English text names, such as "yesterday" or "in March".

This runs on every recall and every write, and a wrong window is worse than none. General date parsers are
slow, and read "April" and "80000 years ago" as dates, so this is a short list of unambiguous forms.
Weeks start on Monday, and seasons are those of the northern hemisphere.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

from kgmem.text.patterns import deferred

MAX_YEARS_AGO = 120


@dataclass(frozen=True, slots=True)
class Period:
    """From `start` up to, and not including, `end`."""

    start: datetime
    end: datetime


@dataclass(frozen=True, slots=True)
class Mention:
    """A period, and where the text names it. `yearless` means that its year is a guess."""

    period: Period
    span: tuple[int, int]
    yearless: bool = False


_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_SEASONS = {"spring": 3, "summer": 6, "autumn": 9, "fall": 9, "winter": 12}
_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_VAGUE_COUNTS = {"a": (1, 1), "an": (1, 1), "couple": (2, 3), "few": (2, 5), "several": (3, 7)}
_NAMED_DAYS = {"yesterday": -1, "last night": -1, "tomorrow": 1}
_NAMED_DAYS |= {"day before yesterday": -2, "day after tomorrow": 2}
_STEPS = {"last": -1, "past": -1, "previous": -1, "this past": -1, "this": 0, "next": 1, "coming": 1}

_MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b(?!['’]s)"
)
_DAY = r"(?P<day>[0-3]?\d)(?P<ordinal>st|nd|rd|th)?\b(?![:.]\d)"
_YEAR = r"(?P<year>(?:19|20)\d\d)\b"
_AND_YEAR = rf"(?:\.?,? ?(?:of )?{_YEAR})?"
_STEP = rf"(?P<step>{'|'.join(sorted(_STEPS, key=len, reverse=True))})"
_COUNT = rf"(?:a )?(?P<count>\d{{1,4}}|{'|'.join((*_NUMBERS, *_VAGUE_COUNTS))})(?: of)?"
_UNIT = r"(?P<unit>day|weekend|week|month|year)"
_CUE = r"(?P<cue>in|on|during|since|until|till|before|after|between|around|throughout|early|late|mid)[ -]"
_PART_OF = r"(?:start|beginning|middle|end|half|week|weekend|month|as) of "
_NO_UNIT = r"(?![.,]\d| (?!was|is|has|as\b)[a-z]+s\b)"  # "in 2000 words"

# Most text names no time. One search for these spares it all the patterns below.
_HINT = deferred(
    r"\d|day|night|morrow|morning|noon|evening|week|month|year|" + "|".join((*_MONTHS, *_SEASONS))
)
_FUTURE = deferred(r"\b(?:will|going to|gonna|plan(?:s|ning)?|upcoming)\b|['’]ll\b")
_CLAUSE_END = deferred(r"\s*(?:[.,;:!?)]|$|(?:at|and|to|in|for|i|we|is|was)\b)")

_Reader = Callable[[re.Match[str], datetime], Period | None]
_FORMS: list[tuple[re.Pattern[str], _Reader]] = []


def periods(text: str, now: datetime) -> list[Period]:
    """The periods that `text` names, in its order, as seen from `now` and in `now`'s UTC offset."""
    return [mention.period for mention in mentions(text, now)]


def mentions(text: str, now: datetime) -> list[Mention]:
    """`periods`, each with its place in the text."""
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    if not _HINT.search(lowered):
        return []
    zone = timezone(now.utcoffset() or timedelta())
    today = now.replace(hour=0, minute=0, second=0, microsecond=0, tzinfo=zone)
    found: list[Mention] = []
    taken: set[int] = set()
    for pattern, read in _FORMS:
        for match in pattern.finditer(lowered):
            if not taken.isdisjoint(range(*match.span())):
                continue
            try:
                period = read(match, today)
            except (ValueError, OverflowError):  # 31 February, or off the calendar's end
                taken.update(range(*match.span()))
                continue
            if period:
                parts = match.groupdict()
                yearless = bool(parts.get("month")) and not (parts.get("year") or parts.get("step"))
                found.append(Mention(period, match.span(), yearless))
                taken.update(range(*match.span()))
    return sorted(found, key=lambda mention: mention.span)


def _form(pattern: str) -> Callable[[_Reader], _Reader]:
    """Register a form. An earlier one wins where two overlap."""

    def register(read: _Reader) -> _Reader:
        _FORMS.append((deferred(rf"\b(?<![.,/]\b){pattern}"), read))
        return read

    return register


@_form(rf"{_YEAR}[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)(?!\d)")
def _iso_date(match: re.Match[str], today: datetime) -> Period:
    return _days(today.replace(int(match["year"]), int(match["month"]), int(match["day"])))


@_form(rf"(?:{_CUE})?(?:the )?{_DAY} (?:of )?{_MONTH}{_AND_YEAR}")
@_form(rf"(?:{_CUE})?{_MONTH}\.? (?:the )?{_DAY}{_AND_YEAR}")
def _day_of_month(match: re.Match[str], today: datetime) -> Period | None:
    # "These 2 may fail" and "tell April 3 things" name no day.
    is_word = match["month"] in ("jan", "mar", "march", "april", "may", "june", "august")
    marked = match["cue"] or match["ordinal"] or match["year"] or _CLAUSE_END.match(match.string, match.end())
    if is_word and not marked:
        return None
    month, day = _MONTHS.index(match["month"][:3]) + 1, int(match["day"])
    return _in_year(match, today, lambda year: _days(today.replace(year, month, day)))


@_form(rf"(?:{_CUE}|{_PART_OF})?(?:{_STEP} )?{_MONTH}{_AND_YEAR}")
def _month(match: re.Match[str], today: datetime) -> Period | None:
    name = match["month"]
    is_word = len(name) <= 4 or name in ("march", "april", "august")
    if is_word and name != "july" and not match["year"]:
        bare = match.start() == match.start("month") or match["cue"] in ("on", "between", "around")
        modal = name == "may" and match["step"] == "this" and not _CLAUSE_END.match(match.string, match.end())
        if bare or modal:
            return None
    month = _MONTHS.index(name[:3]) + 1
    return _in_year(match, today, lambda year: _months(today.replace(year, month, 1)))


@_form(rf"(?:{_STEP} |(?P<cue>in|during|over) (?:the )?)?(?P<season>{'|'.join(_SEASONS)})\b{_AND_YEAR}")
def _season(match: re.Match[str], today: datetime) -> Period | None:
    if not (match["step"] or match["year"]):
        return None
    month = _SEASONS[match["season"]]
    if match["step"] == "this" and month == 12 and today.month < 7:
        return _months(today.replace(today.year - 1, month, 1), 3)
    return _in_year(match, today, lambda year: _months(today.replace(year, month, 1), 3))


@_form(rf"(?:{_CUE}|{_PART_OF}|year ){_YEAR}{_NO_UNIT}")
def _year(match: re.Match[str], today: datetime) -> Period | None:
    return None if match["cue"] == "on" else _months(today.replace(int(match["year"]), 1, 1), 12)


@_form(rf"(?:{'|'.join(_NAMED_DAYS)}|today|tonight|this (?:morning|afternoon|evening))\b")
def _named_day(match: re.Match[str], today: datetime) -> Period:
    return _days(today + timedelta(_NAMED_DAYS.get(match[0], 0)))


@_form(rf"{_COUNT} {_UNIT}s? (?:ago|back)\b")
def _ago(match: re.Match[str], today: datetime) -> Period | None:
    fewest, most = _count(match["count"])
    unit = match["unit"]
    if unit == "year" and most > MAX_YEARS_AGO:
        return None
    if unit == "week":  # "two weeks ago" is about fourteen days, whichever weekday it is
        return Period(today - timedelta(7 * most + 3), today - timedelta(7 * fewest - 4))
    return Period(_calendar(today, unit, -most).start, _calendar(today, unit, -fewest).end)


@_form(rf"(?:last|past|previous) {_COUNT} {_UNIT}s\b(?! of\b)")
@_form(r"(?:the last|(?<!this )past) (?P<count>)(?P<unit>week|month|year)\b(?! of\b)")
def _up_to_today(match: re.Match[str], today: datetime) -> Period | None:
    days = _count(match["count"] or "1")[1] * {"day": 1, "month": 31, "year": 366}.get(match["unit"], 7)
    return Period(today - timedelta(days), today + timedelta(1)) if days <= 366 * MAX_YEARS_AGO else None


@_form(rf"(?<!the )(?<!my ){_STEP} (?P<unit>weekend|week|month|year)\b(?! of\b)")
def _relative(match: re.Match[str], today: datetime) -> Period:
    return _calendar(today, match["unit"], _STEPS[match["step"]])


@_form(rf"(?:{_STEP}|on|since) (?P<weekday>{'|'.join(_WEEKDAYS)}|(?:mon|tues?|wed|thu|thurs|fri))\b")
def _weekday(match: re.Match[str], today: datetime) -> Period:
    ahead = [name[:3] for name in _WEEKDAYS].index(match["weekday"][:3]) - today.weekday()
    step = _STEPS.get(match["step"])
    if step is None:
        ahead = ahead % 7 if _looks_ahead(match) else -(-ahead % 7)
    elif step:
        ahead = step * (step * ahead % 7 or 7)
    return _days(today + timedelta(ahead))


def _in_year(match: re.Match[str], today: datetime, period_of: Callable[[int], Period]) -> Period | None:
    """With no year given, a period is the latest that has begun, unless the sentence looks ahead."""
    if match["year"]:
        return period_of(int(match["year"]))
    step = _STEPS.get(match.groupdict().get("step") or "")
    if step == 0:
        return period_of(today.year)
    ahead = step == 1 or (step is None and _looks_ahead(match))
    for years in range(-1, 8):  # as far as the next 29 February
        try:
            period = period_of(today.year + (years if ahead else -years))
        except ValueError:
            continue
        if step:
            fits = period.start > today if ahead else period.end <= today
        else:
            fits = period.end > today if ahead else period.start <= today
        if fits:
            return period
    raise ValueError("no such day")


def _looks_ahead(match: re.Match[str]) -> bool:
    sentence = re.split(r"[.!?\n]", match.string[max(0, match.start() - 120) : match.start()])[-1]
    return bool(_FUTURE.search(sentence)) and not re.search(r"\b(?:did|was|were|had)\b", sentence)


def _count(word: str) -> tuple[int, int]:
    if word in _VAGUE_COUNTS:
        return _VAGUE_COUNTS[word]
    number = _NUMBERS.index(word) + 1 if word in _NUMBERS else int(word)
    return number, number


def _calendar(today: datetime, unit: str, steps: int) -> Period:
    """The day, weekend, week, month or year that lies `steps` from the present one."""
    monday = today - timedelta(today.weekday())
    match unit:
        case "day":
            return _days(today + timedelta(steps))
        case "weekend":
            return _days(monday + timedelta(7 * steps + 5), 2)
        case "week":
            return _days(monday + timedelta(7 * steps), 7)
        case "month":
            return _months(_add_months(today, steps))
        case _:
            return _months(today.replace(today.year + steps, 1, 1), 12)


def _days(start: datetime, count: int = 1) -> Period:
    return Period(start, start + timedelta(count))


def _months(start: datetime, count: int = 1) -> Period:
    return Period(start, _add_months(start, count))


def _add_months(day: datetime, count: int) -> datetime:
    year, month = divmod(day.year * 12 + day.month - 1 + count, 12)
    return day.replace(year, month + 1, 1)
