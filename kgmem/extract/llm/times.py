"""Whether the turns bear out a date that a model worked out. One that they do not costs the fact nothing."""

import re
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from kgmem.extract.llm.wording import MONTHS, any_of, clauses, is_foreign, text_of, words
from kgmem.text.dates import Mention, Period, mentions

# How far from the turn a date may lie, if the turn names a time that kgmem cannot read and counts no years.
NEAR = timedelta(days=400)

ISO_DATE = re.compile(r"(?<![\w-])(?:19|20)\d\d-[01]\d(?:-[0-3]\d)?(?![\w-])")
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_LOOSE_TIME = any_of(
    r"days? weeks? weekend wks? wknd months? mos? mths? mnths? fortnight ago since y'?day yest* 2day tmrw? "
    r"tomoz tonite spring summer autumn fall winter christmas xmas easter eid diwali ramadan thanksgiving "
    r"term semester quarter sprint q[1-4] \d\d?(?:st|nd|rd|th) \d\d?[/.]\d\d? years? yrs? decades?"
)
_YEARS = any_of("years? yrs? decades?")
_COUNTS = words(" ".join(map(str, range(2, 100))))


def period_of(date: str, said: datetime | None) -> Period | None:
    """The year, month or day that a model's date names."""
    parts = list(map(int, date.split("-")))
    length = (relativedelta(years=1), relativedelta(months=1), relativedelta(days=1))[len(parts) - 1]
    year, month, day = [*parts, 1, 1][:3]
    if year < 2:
        return None
    try:
        start = datetime(year, month, day, tzinfo=said.tzinfo if said else UTC)
        return Period(start, start + length)
    except ValueError:
        return None


def bears_out(text: str, said: datetime | None, date: Period) -> bool:
    if said is None:
        return str(date.start.year) in text
    unread = text
    for mention in mentions(text, said):
        if _covers(mention, date, said):
            return True
        start, end = mention.span
        # "On Friday" is read as the last one, and may be the next.
        if not text[start:end].lower().endswith(_WEEKDAYS):
            unread = unread[:start] + " " * (end - start) + unread[end:]
    return _may_name(unread, said, date)


def names_date(value: str, said: datetime, date: Period) -> bool:
    """Whether the date is one that the value itself names, as a deadline or a birthday does."""
    return any(_covers(mention, date, said) for mention in mentions(f"on {value}", said))


def time_beside(value: str, text: str, said: datetime) -> datetime | None:
    """A time in the value's clause that is surely past: "yesterday", but not "on Friday" or "in May"."""
    for clause in clauses(text):
        if not text_of(clause).names(value):
            continue
        for mention in mentions(clause, said):
            may_be_ahead = mention.yearless or clause[mention.span[0] :].lower().startswith("on ")
            if (
                mention.period.end <= said
                and not may_be_ahead
                and not names_date(value, said, mention.period)
            ):
                return mention.period.start
    return None


def _covers(mention: Mention, date: Period, said: datetime) -> bool:
    start, end = mention.period.start, mention.period.end
    # "This year" does not date a thing to January, before all that was said since.
    if start <= date.start <= said < end and date.end <= said:
        return False
    for years in (0, 1, -1) if mention.yearless else (0,):
        shift = relativedelta(years=years)
        if start + shift < date.end and date.start < end + shift:
            return True
    return False


def _may_name(text: str, said: datetime, date: Period) -> bool:
    """For times that kgmem cannot read itself: "last wk", "for six years", "letzten Monat"."""
    day, distance = date.start, abs(date.start - said)
    if str(day.year) in text:
        return True
    foreign = is_foreign(text)
    if distance > NEAR:
        return bool(_YEARS.search(text)) or (foreign and text_of(text).has_any(_COUNTS))
    for typed in re.findall("[a-z]{3,}", text.lower()):
        if MONTHS[day.month - 1].startswith(typed):
            return True
        if _WEEKDAYS[day.weekday()].startswith(typed) and distance <= timedelta(days=14):
            return True
    return foreign or bool(_LOOSE_TIME.search(text))
