"""Exact sums and spans of time, which language models get wrong. Nothing here runs code."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal, Inexact, localcontext
from fractions import Fraction
from functools import cache
from operator import add, mul, sub, truediv
from typing import TYPE_CHECKING, Any, TypeAlias

from dateutil.relativedelta import relativedelta

from kgmem.errors import InvalidInputError

if TYPE_CHECKING:
    from lark import Lark

# With no powers in the grammar, this also bounds the size of every number.
MAX_CHARACTERS = 200

_GRAMMAR = r"""
    start: sum ("in"i UNIT)?
    ?sum: product | sum SIGN product -> operation
    ?product: atom | product TIMES atom -> operation
    ?atom: DATE -> date | NUMBER -> number | NUMBER "%" -> percent | NUMBER UNIT -> span
         | SIGN atom -> signed | "(" sum ")"
    DATE.2: /\d{4}-\d\d?-\d\d?([T ]\d\d?:\d\d)?/
    NUMBER: /\d{1,3}(,\d{3})+(?!\d)(\.\d+)?|\d+(\.\d+)?|\.\d+/
    UNIT: /(minute|hour|day|week|month|year)s?/i
    SIGN: /[-+]/
    TIMES: /[*×\/÷]/
    %ignore /[\s$€£¥]+/
"""
# Months have no fixed number of days, so the two never mix.
_UNITS = {
    "minute": ("day", Fraction(1, 1440)),
    "hour": ("day", Fraction(1, 24)),
    "day": ("day", Fraction(1)),
    "week": ("day", Fraction(7)),
    "month": ("month", Fraction(1)),
    "year": ("month", Fraction(12)),
}
_SYMBOLS = {"×": "*", "÷": "/"}
_OPERATIONS: dict[str, Callable[[Fraction, Fraction], Fraction]] = {
    "+": add,
    "-": sub,
    "*": mul,
    "/": truediv,
}
# It would otherwise be read as a subtraction or a division.
_LOOSE_DATE = re.compile(r"\b\d\d?([/-])\d\d?\1\d{4}\b|\b\d{4}/\d\d?/\d\d?\b|\b\d{4}-(0\d|1[0-2])\b(?![-.])")


@dataclass(frozen=True, slots=True)
class _Span:
    amount: Fraction
    unit: str
    on_calendar: relativedelta | None = None  # known for the span between two dates

    def amount_in(self, unit: str) -> Fraction:
        (base, size), (other_base, other_size) = _UNITS[self.unit], _UNITS[unit]
        if base != other_base:
            raise ValueError(f"{self.unit}s are no fixed number of {unit}s; count from a date")
        return self.amount * size / other_size


_Value: TypeAlias = Fraction | datetime | _Span


def calculate(expression: str) -> str:
    """The exact value of an expression over numbers, ISO dates and spans, or an InvalidInputError."""
    from lark import UnexpectedInput

    try:
        if len(expression) > MAX_CHARACTERS:
            raise ValueError(f"it has over {MAX_CHARACTERS} characters")
        if _LOOSE_DATE.search(expression):
            raise ValueError("write dates as YYYY-MM-DD")
        tree, *unit = _parser().parse(expression).children
        return _show(_evaluate(tree), *map(_unit, unit))
    except UnexpectedInput:
        reason = "use only numbers, YYYY-MM-DD dates, spans such as 3 days, + - * / and brackets"
    except ZeroDivisionError:
        reason = "it divides by zero"
    except (ValueError, OverflowError) as error:
        reason = str(error)
    raise InvalidInputError(f"The calculator refused it: {reason}.")


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")


def _unit(word: object) -> str:
    return str(word).lower().removesuffix("s")


def _evaluate(tree: Any) -> _Value:
    first, *rest = tree.children
    match tree.data:
        case "date":
            return datetime(*map(int, re.findall(r"\d+", first)), tzinfo=UTC)  # type: ignore[misc, arg-type]
        case "signed":
            return _apply(Fraction(f"{first}1"), "*", _evaluate(rest[0]))
        case "operation":
            return _apply(_evaluate(first), _SYMBOLS.get(rest[0], rest[0]), _evaluate(rest[1]))
    number = Fraction(first.replace(",", ""))
    if tree.data == "span":
        return _Span(number, _unit(rest[0]))
    if tree.data == "percent":
        return number / 100
    return number


def _apply(left: _Value, operator: str, right: _Value) -> _Value:
    match left, operator, right:
        case Fraction() as a, _, Fraction() as b:
            return _OPERATIONS[operator](a, b)
        case (_Span() as span, "*" | "/", Fraction() as b) | (Fraction() as b, "*", _Span() as span):
            return _Span(_OPERATIONS[operator](span.amount, b), span.unit)
        case _Span() as span, "/", _Span() as other:
            return span.amount_in(other.unit) / other.amount
        case _Span() as span, "+" | "-", _Span() as other:
            unit = min(span.unit, other.unit, key=list(_UNITS).index)
            return _Span(_OPERATIONS[operator](span.amount_in(unit), other.amount_in(unit)), unit)
        case (datetime() as day, "+", _Span() as span) | (_Span() as span, "+", datetime() as day):
            return day + _offset(span)
        case datetime() as day, "-", _Span() as span:
            return day - _offset(span)
        case datetime() as end, "-", datetime() as start:
            return _between(start, end)
    raise ValueError(f"'{operator}' has no meaning between those two kinds of value")


def _between(start: datetime, end: datetime) -> _Span:
    """The span in the largest unit, up to days, that gives a whole number."""
    minutes = _Span(Fraction((end - start) // timedelta(minutes=1)), "minute")
    for unit in ("day", "hour", "minute"):
        if minutes.amount_in(unit).denominator == 1:
            break
    return _Span(minutes.amount_in(unit), unit, relativedelta(end, start))


def _offset(span: _Span) -> relativedelta:
    if _UNITS[span.unit][0] == "month":
        return relativedelta(months=_whole(span, "month"))
    return relativedelta(minutes=_whole(span, "minute"))


def _whole(span: _Span, unit: str) -> int:
    amount = span.amount_in(unit)
    if amount.denominator != 1:
        raise ValueError(f"a date moves by whole {unit}s")
    return int(amount)


def _show(value: _Value, unit: str | None = None) -> str:
    if isinstance(value, _Span):
        return _show_span(value, unit)
    if unit:
        raise ValueError(f"only a span of time can be given in {unit}s")
    if isinstance(value, Fraction):
        return _number(value)
    clock = f" {value:%H:%M}" if value.hour or value.minute else ""
    return f"{value.date().isoformat()}{clock} (a {value:%A})"


def _show_span(span: _Span, unit: str | None) -> str:
    if span.on_calendar is not None and unit in ("month", "year"):
        return _by_calendar(span.on_calendar, unit) or _count(Fraction(0), unit)
    plain = _count(span.amount_in(unit or span.unit), unit or span.unit)
    if span.on_calendar is None or unit:
        return plain
    by_calendar = _by_calendar(span.on_calendar, "year")
    if by_calendar in ("", plain):
        return plain
    return f"{plain} ({by_calendar})"


def _by_calendar(span: relativedelta, largest: str) -> str:
    counts = {
        "year": span.years,
        "month": span.months,
        "day": span.days,
        "hour": span.hours,
        "minute": span.minutes,
    }
    if largest == "month":
        counts["month"] += 12 * counts.pop("year")
    return ", ".join(_count(Fraction(count), name) for name, count in counts.items() if count)


def _count(amount: Fraction, unit: str) -> str:
    plural = "" if abs(amount) == 1 else "s"
    return f"{_number(amount)} {unit}{plural}"


def _number(value: Fraction) -> str:
    with localcontext(prec=4 * MAX_CHARACTERS) as context:
        context.clear_flags()
        decimal = Decimal(value.numerator) / value.denominator
        if context.flags[Inexact]:
            return f"{value} (about {decimal:.4f})"
        return f"{decimal:f}"
