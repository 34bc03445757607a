"""How close times are to the periods that a question names."""

from collections.abc import Callable
from datetime import timedelta

import numpy as np

from kgmem.recall.question import TOLD_WITHIN, Question
from kgmem.recall.rank.columns import Column
from kgmem.text.dates import Period

_YEAR = timedelta(days=365.2425).total_seconds()
_OTHER_YEARS = 0.5


def overlap(question: Question, starts: Column, ends: Column) -> Column:
    """1 for each span, in Unix seconds, that touches a period."""
    return _closeness(question, starts, ends, lambda gap: gap == 0)


def nearness(question: Question, times: Column) -> Column:
    """1 inside a period, and falling by the week outside it."""
    return _closeness(question, times, times, lambda gap: np.exp(-gap / TOLD_WITHIN.total_seconds()))


def _closeness(
    question: Question, starts: Column, ends: Column, of_gap: Callable[[Column], Column]
) -> Column:
    """With no year named, other years count half, or in full if the likeliest year has nothing."""
    found = np.zeros(len(starts))
    for mention in question.periods:
        likeliest = np.nan_to_num(of_gap(_gap(mention.period, starts, ends)))
        found = np.maximum(found, likeliest)
        if mention.yearless:
            shift = _to_nearest_year(mention.period, starts)
            in_any_year = np.nan_to_num(of_gap(_gap(mention.period, starts - shift, ends - shift)))
            share = _OTHER_YEARS if likeliest.max(initial=0) > _OTHER_YEARS else 1
            found = np.maximum(found, share * in_any_year)
    return found


def _gap(period: Period, starts: Column, ends: Column) -> Column:
    """The seconds between each span and the period, whose end is not a part of it."""
    first, last = period.start.timestamp(), period.end.timestamp() - 1e-3
    return np.maximum(np.maximum(starts - last, first - ends), 0)


def _to_nearest_year(period: Period, times: Column) -> Column:
    """The seconds from the period to the same dates in the year that is nearest to each time."""
    years = np.nan_to_num((times - period.start.timestamp()) / _YEAR).round().astype(int)
    month = np.datetime64(period.start.date(), "M")
    shifted = month + years * np.timedelta64(12, "M")
    return np.asarray((shifted.astype("datetime64[s]") - month).astype(float))
