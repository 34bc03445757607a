from datetime import date
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem.answer.calculator import calculate
from kgmem.errors import InvalidInputError


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("0.1 + 0.2", "0.3"),
        ("$1,200 + 3 * 45.50", "1336.5"),
        ("-(2 + 3) × 4 - 1", "-21"),
        ("10 / 3", "10/3 (about 3.3333)"),
        ("15% * 80", "12"),
        ("99999999999999999999 * 10 + 1", "999999999999999999991"),
        ("2024 - 1990", "34"),
        ("2024-03-01 - 2024-02-28", "2 days"),
        ("2023-05-08 - 2023-03-01", "68 days (2 months, 7 days)"),
        ("2023-5-8 - 2023-4-24 in weeks", "2 weeks"),
        ("2023-05-08 - 2021-03-08 in months", "26 months"),
        ("2023-05-08 - 1990-06-08 in years", "32 years, 11 months"),
        ("2023-05-08 14:30 - 2023-05-08 09:00", "330 minutes (5 hours, 30 minutes)"),
        ("2024-01-31 + 1 month", "2024-02-29 (a Thursday)"),
        ("2023-05-08 - 2 weeks", "2023-04-24 (a Monday)"),
        ("2 hours + 45 minutes", "165 minutes"),
        ("3 * 1.5 weeks in days", "31.5 days"),
        ("1 year / 3 months", "4"),
    ],
)
def test_results_are_exact(expression, value):
    assert calculate(expression) == value


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("__import__('os').getcwd()", "use only"),
        ("9 ** 9 ** 9", "use only"),
        ("1e999999999", "use only"),
        ("", "use only"),
        ("1+" * 200 + "1", "over 200"),
        ("1 / (2 - 2)", "zero"),
        ("2023-02-30 + 1 day", "day"),
        ("2023-05-08 + 99999 years", "range"),
        ("2023-05-08 + 2023-05-08", "no meaning"),
        ("2023-05-08 + 3", "no meaning"),
        ("2023-05-08 + 0.5 months", "whole months"),
        ("1 month in days", "no fixed number"),
        ("3 in days", "only a span"),
        ("8/5/2023 - 1/3/2023", "YYYY-MM-DD"),
        ("2023-05 - 2023-03", "YYYY-MM-DD"),
    ],
)
def test_the_rest_is_refused_with_the_reason(expression, reason):
    with pytest.raises(InvalidInputError, match=reason):
        calculate(expression)


@given(st.integers(-(10**20), 10**20), st.integers(0, 10**9), st.integers(1, 10**9))
def test_arithmetic_agrees_with_fractions(a, b, c):
    assert Fraction(calculate(f"{a} + {b} / {c}").split()[0]) == a + Fraction(b, c)


@given(st.dates(date(1000, 1, 1)), st.dates(date(1000, 1, 1)))
def test_a_span_leads_from_one_date_to_the_other(start, end):
    assert calculate(f"{end} - {start} in days").split()[0] == str((end - start).days)
    assert calculate(f"{start} + ({end} - {start})").startswith(str(end))


@given(
    st.lists(
        st.sampled_from(
            [
                *["0", "7", "9999999999", ".5", "+", "-", "*", "/", "(", ")", "%", "in", "days", "years"],
                "2024-02-29",
            ]
        )
    )
)
def test_any_expression_is_worked_out_or_refused(parts):
    try:
        assert calculate(" ".join(parts))
    except InvalidInputError as refusal:
        assert str(refusal).startswith("The calculator refused it")
