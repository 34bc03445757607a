"""The derivation of facts from events, with no database."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from kgmem.beliefs.events import BUILT_IN, Event, key_of
from kgmem.beliefs.timeline import derive, facts_of


def day(number):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number)


def events(statements):
    """Each statement is (day, action, predicate, value); the list is the order of recording."""
    return [
        Event(
            id=f"{number}-{action}-{value}",
            action=action,
            key=key_of(predicate, "Ana", value),
            origin="extractor",
            subject="Ana",
            predicate=predicate,
            value=value,
            at=day(number),
            said_at=day(number),
            recorded_at=day(1000 + serial),
            serial=serial,
            source=f"m{number}",
            reason="said so",
        )
        for serial, (number, action, predicate, value) in enumerate(statements)
    ]


def true_on(statements, number):
    facts = facts_of(derive(events(statements), BUILT_IN))
    holding = (f for f in facts if f.valid_from <= day(number) < (f.valid_to or day(999)))
    return sorted((f.predicate, f.value) for f in holding if not f.retracted_at)


def statements_with(*actions):
    statement = st.tuples(
        st.integers(0, 20),
        st.sampled_from(actions),
        st.sampled_from(["lives_in", "likes", "dislikes", "owns"]),
        st.sampled_from("abc"),
    )
    return st.lists(statement, max_size=12, unique_by=lambda s: s[0])


@given(statements_with("assert", "assert", "end", "retract"), st.randoms())
def test_any_order_of_recording_gives_the_same_answers(statements, random):
    shuffled = random.sample(statements, len(statements))
    for number in range(0, 22, 3):
        assert true_on(shuffled, number) == true_on(statements, number)


@given(statements_with("assert", "assert", "end"), st.integers(0, 21))
def test_the_answers_match_a_replay_in_order_of_time(statements, asked):
    held = set()
    for number, action, predicate, value in sorted(statements):
        if number > asked:
            break
        if action == "end":
            held.discard((predicate, value))
            continue
        opposite = {"likes": "dislikes", "dislikes": "likes"}.get(predicate)
        held = {(p, v) for p, v in held if not p == predicate == "lives_in" and (p, v) != (opposite, value)}
        held.add((predicate, value))
    assert true_on(statements, asked) == sorted(held)


def test_a_correction_leaves_an_earlier_true_period_alone():
    moves = [(0, "a"), (5, "b"), (10, "a")]
    statements = [(n, "assert", "lives_in", v) for n, v in moves] + [(11, "retract", "lives_in", "a")]
    assert true_on(statements, 2) == [("lives_in", "a")]
    assert true_on(statements, 12) == [("lives_in", "b")]


@given(statements_with("assert", "assert", "end", "retract"))
def test_a_repeat_of_a_latest_assertion_only_adds_its_source(statements):
    said = events(statements)
    periods = derive(said, BUILT_IN)
    for period in periods:
        if period.latest:
            again = replace(period.assertions[-1], id="again", source="m", at=day(50), said_at=day(50))
            expected = {fact.id: fact for fact in facts_of(periods)}
            expected[period.id] = replace(expected[period.id], sources=(*period.fact().sources, "m"))
            assert set(facts_of(derive([*said, again], BUILT_IN))) == set(expected.values())
