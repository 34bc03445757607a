"""The date and time that a phone writes before a message, in any locale."""

import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple

from kgmem.errors import InvalidInputError

DIRECTION_MARKS = "\u200e\u200f\u061c\u202a\u202b\u202c\u2066\u2067\u2068\u2069\ufeff"

# `\d` and `int` take the digits of every script.
_MARKS = f"[{DIRECTION_MARKS}]{{0,3}}"
_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH = rf"(?i:{_MONTHS})[a-z]{{0,6}}\.?"
_DATE = (
    rf"(?P<date>\d{{1,4}}{_MARKS}[/.年년-] ?\d\d?{_MARKS}[/.月월-] ?\d{{1,4}}[日일]?"
    rf"|(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?),?[ -]\d{{4}})"
)
_WORDS = r"[^\d\[\]:\n]"
_TIME = rf"(?P<hour>\d\d?)(?:[:.]| h )(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?P<after>{_WORDS}{{0,20}}?)"
_END = r"(?(bracket)\]:? ?|(?: [-–—] |(?(second): |(?!))))"
DATE_FIRST = re.compile(rf"{_MARKS}(?P<bracket>\[)?{_MARKS}{_DATE}(?P<before>{_WORDS}{{1,20}}){_TIME}{_END}")
TIME_FIRST = re.compile(
    rf"{_MARKS}(?P<bracket>\[)?{_MARKS}(?P<before>{_WORDS}{{0,6}}){_TIME},? {_DATE}{_END}"
)

# The hour that begins the twelve in which each part of the day lies. No spaces or dots, in lower case.
_PERIODS = {
    0: """am vm vorm morgens nachts inthemorning delamañana delamadrugada damanhã damadrugada matin dop de
        fm f ap pd rn pg öö sa to πμ дп утра ночи претпл преподне priekšp priešpiet
        ص صباحًا قظ قبلازظهر לפנה״צ
        上午 早上 清晨 凌晨 半夜 午前 오전 새벽
        सुबह पूर्वाह्न पू मपू পূর্বাহ্ণ முற்பகல் ก่อนเที่ยง ກ່ອນທ່ຽງ ጥዋት""",
    10: "noon mittags delmediodía meio-dia midi дня 中午 दोपहर",
    12: """pm nm nachm abends intheafternoon intheevening delatarde datarde après-midi soir odp pop du
        em e ip md in ptg ös ch tk μμ пп вечера попл поподне pēcp popiet
        م مساءً بظ بعدازظهر אחה״צ
        下午 傍晚 午後 오후
        शाम अपराह्न अ मउ অপরাহ্ণ பிற்பகல் หลังเที่ยง ຫຼັງທ່ຽງ ከሰዓት""",
    18: "atnight midnight delanoche danoite meia-noite minuit mitternacht 晚上 午夜 밤 रात",
}
_PERIOD_STARTS = {word: hour for hour, words in _PERIODS.items() for word in words.split()}
# Words such as "at" and "o'clock", which say nothing.
_FILLERS = re.compile(r"\b(?:à|às|a las?|um|uhr|om|kl|klo|alle|ore|pukul|lúc|at(?! night)|[вогчр]|น|h)\b")
_PERSIAN_EPOCH = date(622, 3, 21)
_BUDDHIST_ERA = 543


class Stamp(NamedTuple):
    date: str
    hour: int
    minute: int
    second: int
    words: str  # those around the time, such as "pm"
    has_capitals: bool  # "AM" or "PM"
    has_seconds: bool

    @classmethod
    def of(cls, found: re.Match[str]) -> "Stamp":
        words = _words(f"{found['before']} {found['after']}")
        clock = int(found["hour"]), int(found["minute"]), int(found["second"] or 0)
        return cls(found["date"], *clock, words, bool(re.search("[AP]M", found[0])), bool(found["second"]))


class Calendar:
    """Reads one file's stamps. All of them together settle whether 01/02/24 is in January."""

    def __init__(self, stamps: Iterable[Stamp], *, by_locale: bool = True) -> None:
        """With `by_locale`, where the dates fit both orders, the way they are written decides."""
        locales: set[str | None] = set()
        steps: set[tuple[str, str]] = set()  # from each date to the next
        self._fillers = {""}
        previous, is_east_asian = "", False
        for stamp in stamps:
            if stamp.date != previous:
                steps.add((previous or stamp.date, stamp.date))
                previous = stamp.date
                locales.add(_order_of_locale(stamp))
                is_east_asian |= bool(re.search("[\u4e00-\u9fff\uac00-\ud7af]", stamp.words))
            if stamp.hour > 12:  # so whatever stands beside it is no part of the day
                self._fillers.add(stamp.words)
        self._orders = _orders(steps, is_east_asian)
        locales.discard(None)
        if by_locale and len(locales) == 1:
            self._orders = [order for order in self._orders if order in locales] or self._orders

    def __call__(self, stamp: Stamp) -> datetime:
        days = {_day(stamp.date, order) for order in self._orders} - {None}
        if not days:  # the file may be two phones' exports, one after the other
            days = {_day(stamp.date, order) for order in ("dmy", "mdy")} - {None}
        if len(days) > 1:
            raise InvalidInputError(
                f"The date {stamp.date!r} is ambiguous, and the file's other dates do not settle it. "
                f"In a text editor, replace it throughout with {' or '.join(sorted(map(str, days)))}; or "
                "export the chat again once it has a message from after the 12th of a month."
            )
        if not days or not (day := days.pop()) or stamp.hour > 24 or max(stamp.minute, stamp.second) > 59:
            raise InvalidInputError(
                f"{stamp.date} {stamp.hour}:{stamp.minute:02} is not a time that kgmem can read. "
                "Write it like 2024-05-08, 13:56."
            )
        return datetime.combine(day, time(self._hour(stamp), stamp.minute, stamp.second), UTC)

    def _hour(self, stamp: Stamp) -> int:
        start = _PERIOD_STARTS.get(stamp.words)
        if start is not None and stamp.hour <= 12:
            return (start + (stamp.hour - start) % 12) % 24
        if stamp.words not in self._fillers:
            raise InvalidInputError(
                f"It is not known which part of the day {stamp.words!r} is. "
                "Set the phone to a 24-hour clock and export the chat again."
            )
        return stamp.hour % 24


@lru_cache(maxsize=64)
def _words(around: str) -> str:
    return re.sub(rf"[\s.,،，{DIRECTION_MARKS}]", "", _FILLERS.sub("", around.lower()))


def _orders(steps: set[tuple[str, str]], is_east_asian: bool) -> list[str]:
    """The orders of day, month and year that fit the file best."""
    dates = {written for _, written in steps}
    readings, unread = {}, {}
    for order in ("dmy", "mdy", "ymd"):
        readings[order] = {written: day for written in dates if (day := _day(written, order))}
        unread[order] = len(dates) - len(readings[order])
    orders = _least(unread)
    steps_back = {order: _steps_back(steps, readings[order]) for order in orders}
    if "ymd" in orders:  # few locales write a short year first, so that needs evidence
        is_alone_in_order = _least(steps_back) == ["ymd"] and len(dates) > 10
        if (
            len(orders) == 1
            or is_east_asian
            or is_alone_in_order
            or _only_the_year_moves(readings[orders[0]])
        ):
            return ["ymd"]
        del steps_back["ymd"]
    if "dmy" in orders and all("." in written for written in dates):  # with dots, the day comes first
        return ["dmy"]
    return _least(steps_back)


def _order_of_locale(stamp: Stamp) -> str | None:
    """A US phone writes 3/4/24, 8:49 PM. With a 24-hour clock it writes what a Spanish one does."""
    *day_and_month, year = re.findall(r"\d+", stamp.date)
    is_padded = any(number.startswith("0") for number in day_and_month)
    is_unpadded = 1 in map(len, day_and_month)
    if not stamp.date.isascii() or (stamp.words and not stamp.has_capitals):  # such as "pm" and "p. m."
        return "dmy"
    if not stamp.has_capitals:
        return "dmy" if is_padded or "-" in stamp.date or (len(year) == 4 and not is_unpadded) else None
    if is_padded or len(year) == 4 or "/" not in stamp.date:  # Indian and older US phones both do this
        return "either"
    # An Indian iPhone writes 10/11/24, 8:49:05 PM too.
    return "mdy" if is_unpadded or not stamp.has_seconds else None


def _least(faults: dict[str, int]) -> list[str]:
    return [order for order, count in faults.items() if count == min(faults.values())]


def _steps_back(steps: set[tuple[str, str]], days: dict[str, date]) -> int:
    return sum(days.get(earlier, date.min) > days.get(later, date.max) for earlier, later in steps)


def _only_the_year_moves(days: dict[str, date]) -> bool:
    """Read day first, 24/03/14, 24/03/15 and 24/03/16 would be a message a year, always on one day."""
    return len({day.year for day in days.values()}) > 2 * len({day.day for day in days.values()})


@lru_cache(maxsize=64)
def _day(written: str, order: str) -> date | None:
    numbers = re.findall(r"\d+", written)
    if name := re.search(_MONTHS, written.lower()):
        numbers, order = [_MONTHS.split("|").index(name[0]) + 1, *numbers], "mdy"
    elif len(numbers[0]) == 4:
        order = "ymd"
    year, month, day = (int(numbers[order.index(part)]) for part in "ymd")
    if 1380 <= year < 1430 and 1 <= month <= 12 and 1 <= day <= 31:  # Iran's calendar
        days = 365 * (year - 1) + (8 * year + 21) // 33 + 30 * (month - 1) + min(month - 1, 6) + day - 1
        return _PERSIAN_EPOCH + timedelta(days)
    if year < 100:
        year += 2500 if 52 <= year < 90 else 2000  # Thai phones count from the Buddha
    if year > 2500:
        year -= _BUDDHIST_ERA
    try:
        return date(year, month, day) if 1970 <= year < 2100 else None
    except ValueError:
        return None
