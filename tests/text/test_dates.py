from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem.text.dates import Period, periods

WEDNESDAY = datetime(2024, 5, 15, 10, tzinfo=UTC)


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("yesterday", "2024-05-14", "2024-05-15"),
        ("the day before yesterday", "2024-05-13", "2024-05-14"),
        ("this morning", "2024-05-15", "2024-05-16"),
        ("last week", "2024-05-06", "2024-05-13"),
        ("last weekend", "2024-05-11", "2024-05-13"),
        ("next month", "2024-06-01", "2024-07-01"),
        ("last year", "2023-01-01", "2024-01-01"),
        ("in the past 3 days", "2024-05-12", "2024-05-16"),
        ("three days ago", "2024-05-12", "2024-05-13"),
        ("two weeks ago", "2024-04-28", "2024-05-05"),
        ("6 months ago", "2023-11-01", "2023-12-01"),
        ("last Friday", "2024-05-10", "2024-05-11"),
        ("last Wednesday", "2024-05-08", "2024-05-09"),
        ("I'll call on Monday", "2024-05-20", "2024-05-21"),
        ("in March", "2024-03-01", "2024-04-01"),
        ("in October", "2023-10-01", "2023-11-01"),
        ("I will move in October", "2024-10-01", "2024-11-01"),
        ("last May", "2023-05-01", "2023-06-01"),
        ("on 8 May", "2024-05-08", "2024-05-09"),
        ("on May 20th", "2023-05-20", "2023-05-21"),
        ("the 3rd of June, 2021", "2021-06-03", "2021-06-04"),
        ("Dec. 1, 2022", "2022-12-01", "2022-12-02"),
        ("2021-03-10", "2021-03-10", "2021-03-11"),
        ("the last week of August 2023", "2023-08-01", "2023-09-01"),
        ("last summer", "2023-06-01", "2023-09-01"),
        ("since 2019", "2019-01-01", "2020-01-01"),
    ],
)
def test_a_period_resolves_against_now(text, start, end):
    (period,) = periods(text, WEDNESDAY)
    assert (str(period.start.date()), str(period.end.date())) == (start, end)


@pytest.mark.parametrize(
    "text",
    [
        "What did we tell April?",
        "What lived here 80000 years ago?",
        "What lived here 80,000 years ago?",
        "What stood here 900 years ago?",
        "What is in June's bag?",
        "Tell April 3 things",
        "These 2 may fail",
        "This may take a while",
        "We march on",
        "Say it in 2000 words",
        "Port 2024 is open",
        "I swim on Fridays",
        "My last year at school",
        "31 February 2023",
    ],
)
def test_no_window_is_invented(text):
    assert periods(text, WEDNESDAY) == []


def test_yesterday_is_in_the_speakers_zone():
    zone = timezone(timedelta(hours=13))
    said = datetime(2024, 1, 1, 0, 30, tzinfo=zone)
    day = Period(datetime(2023, 12, 31, tzinfo=zone), datetime(2024, 1, 1, tzinfo=zone))
    assert periods("I flew home yesterday.", said) == [day]


WORDS = (
    "in on last next this the past few 0 2 29 31 9999 2023 february may week weekend years days ago friday"
)


@given(
    st.lists(st.sampled_from([*WORDS.split(), "winter", "tomorrow", "İ", ","]), max_size=7),
    st.datetimes(timezones=st.just(UTC)),
)
def test_any_text_at_any_time_gives_only_real_periods(words, now):
    assert all(period.start < period.end for period in periods(" ".join(words), now))
