from datetime import UTC, datetime

import pytest

from kgmem import ConflictError, InvalidInputError, NotFoundError


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def values(facts):
    return [fact.value for fact in facts]


def live_in(memory, city, since, **options):
    return memory.assert_fact("Ana", "lives_in", city, valid_from=since, **options)


@pytest.mark.parametrize("order", [1, -1])
def test_one_value_supersedes_by_event_time_in_any_order(memory, order):
    for city, since in [("Porto", "2024-01-01"), ("Ghent", "2024-06-01")][::order]:
        live_in(memory, city, since)
    [ghent] = memory.facts("ana")
    porto, latest = memory.history(ghent.id)
    assert latest == ghent
    assert (porto.value, porto.valid_to, porto.superseded_by) == ("Porto", utc(2024, 6, 1), ghent.id)
    assert values(memory.facts(as_of="2024-03-01")) == ["Porto"]
    assert values(memory.facts(as_of="2024-06-01")) == ["Ghent"]
    assert memory.facts(as_of="2023-12-31") == []
    assert values(memory.facts(include_ended=True)) == ["Porto", "Ghent"]


def test_many_values_add_and_a_repeat_adds_a_source(memory):
    first, second = memory.add(["one", "two"], session_id="s").ids
    tea = memory.assert_fact("Ana", "likes", "tea", sources=[first], confidence=0.5)
    memory.assert_fact("Ana", "likes", "jazz")
    again = memory.assert_fact("ANA", "likes", "Tea", sources=[second], confidence=0.8)
    assert (again.id, again.sources, again.confidence) == (tea.id, (first, second), 0.8)
    assert values(memory.facts("Ana", predicate="likes")) == ["tea", "jazz"]


def test_retracting_reopens_and_merges_and_every_id_still_resolves(memory):
    first = live_in(memory, "Porto", "2024-01-01")
    ghent = live_in(memory, "Ghent", "2024-06-01")
    back = live_in(memory, "Porto", "2024-09-01")
    assert back.id != first.id

    retracted = memory.retract(ghent.id, reason="That was her sister.")
    assert (retracted.reason, bool(retracted.retracted_at)) == ("That was her sister.", True)
    assert values(memory.facts(as_of="2024-07-01")) == ["Porto"]
    assert memory.get(back.id) == memory.get(first.id)
    assert values(memory.facts(include_retracted=True)) == ["Porto", "Ghent"]
    assert all(
        hit.id != ghent.id for hit in memory.recall("Ana lives in Ghent", as_of="2024-07-01", min_score=0)
    )

    assert memory.reinstate(ghent.id).retracted_at is None
    assert [fact.id for fact in memory.history(first.id)] == [first.id, ghent.id, back.id]
    assert memory.status(check=True).problems == []


def test_known_at_gives_what_was_believed_then(memory):
    porto = live_in(memory, "Porto", "2024-01-01")
    ghent = live_in(memory, "Ghent", "2024-06-01")
    retracted = memory.retract(ghent.id, reason="wrong")
    assert memory.facts(known_at="2020-01-01") == []
    assert memory.facts(known_at=porto.asserted_at) == [porto]
    assert values(memory.facts("Ana", predicate="lives_in", known_at=ghent.asserted_at)) == ["Ghent"]
    assert values(memory.facts(known_at=ghent.asserted_at, as_of="2024-02-01")) == ["Porto"]
    assert values(memory.facts(known_at=retracted.retracted_at)) == ["Porto"]


def test_ending_keeps_the_past_and_can_be_undone(memory):
    car = memory.assert_fact("Ana", "owns", "a car", valid_from="2020-01-01")
    with pytest.raises(InvalidInputError, match="cannot end"):
        memory.end_fact(car.id, at="2019-01-01")
    assert memory.end_fact(car.id, at="2022-01-01").valid_to == utc(2022, 1, 1)
    assert (memory.facts(), values(memory.facts(as_of="2021-01-01"))) == ([], ["a car"])
    assert memory.reinstate(car.id) == car
    memory.retract(car.id, reason="never")
    with pytest.raises(ConflictError, match="retracted"):
        memory.end_fact(car.id)


def test_a_fact_that_is_over_may_have_an_open_start(memory):
    fact = memory.assert_fact("Ana", "works_at", "Brightmill", valid_to="2020-01-01")
    assert (fact.valid_from, memory.facts(), memory.facts(as_of="1990-01-01")) == (None, [], [fact])


def test_periods_with_open_starts_follow_one_another(memory):
    for city, end in [("Ghent", "2023-01-01"), ("Porto", "2020-01-01")]:
        live_in(memory, city, None, valid_to=end)
    assert [values(memory.facts(as_of=f"{year}-06-01")) for year in (2019, 2021, 2023)] == [
        ["Porto"],
        ["Ghent"],
        [],
    ]


def test_an_ending_holds_against_what_was_said_before_it_was_recorded(memory):
    fact = live_in(memory, "Porto", "2020-01-01")
    live_in(memory, "Porto", None)
    memory.end_fact(fact.id, at="2024-01-01")
    assert (memory.facts(), len(memory.history(fact.id))) == ([], 1)
    with pytest.raises(ConflictError, match="already ended"):
        memory.end_fact(fact.id, at="2025-01-01")
    assert live_in(memory, "Porto", None).id != fact.id


def test_naming_the_user_takes_their_beliefs_along_as_they_stand(memory):
    memory.add("I live in Porto. I love olives. I work at Norvik.", session_id="s", at="2024-01-01")
    olives, porto, norvik = memory.facts()
    memory.retract(porto.id, reason="no")
    memory.forget(fact_id=olives.id)
    memory.end_fact(norvik.id)
    tea = memory.assert_fact("I", "likes", "tea")
    memory.configure(user_name="Ana")
    memory.extract(redo=True)
    assert [(fact.id, fact.text) for fact in memory.facts()] == [(tea.id, "Ana likes tea")]
    assert memory.status(check=True).problems == []


def test_whether_a_predicate_holds_one_value_is_kept_with_the_namespace(memory):
    for number in (1, 2):
        memory.assert_fact("Ana", "desk", number)
    assert values(memory.facts()) == ["1", "2"]
    memory.assert_fact("Bo", "desk", 9, exclusive=True)
    assert values(memory.facts("Ana")) == ["2"]
    memory.assert_fact("Ana", "desk", 3)
    assert values(memory.facts("Ana")) == ["3"]
    assert memory.status(check=True).problems == []


def test_retracting_a_switch_brings_back_what_it_ended(memory):
    memory.add("We use MySQL.", session_id="s", at="2024-01-01")
    memory.add("We switched from MySQL to Postgres.", session_id="s", at="2024-02-01")
    [postgres] = memory.facts()
    assert values(memory.history(postgres.id)) == ["MySQL", "Postgres"]
    memory.retract(postgres.id, reason="It was only a trial.")
    assert values(memory.facts()) == ["MySQL"]
    memory.extract(redo=True)
    assert values(memory.facts()) == ["MySQL"]
    memory.reinstate(postgres.id)
    assert values(memory.facts()) == ["Postgres"]


def test_i_is_the_configured_user(memory):
    memory.configure(user_name="Noor")
    memory.add("I live in Leeds.", session_id="s")
    assert memory.assert_fact("I", "likes", "rain").subject == "Noor"
    assert values(memory.facts("Noor")) == ["rain", "Leeds"]
    assert "Noor lives in Leeds" in str(memory.profile())


@pytest.mark.parametrize("text", ["co-owns", "3rd cousin of", "住在", "`x`}) DETACH DELETE n //"])
def test_any_text_is_stored_as_data(memory, text):
    memory.assert_fact(text, text, text)
    assert [(f.subject, f.predicate, f.value) for f in memory.facts(text, predicate=text)] == [(text,) * 3]


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"valid_from": "soon"}, InvalidInputError, "valid_from is not a time"),
        ({"valid_from": "2024-02-01", "valid_to": "2024-01-01"}, InvalidInputError, "must be after"),
        ({"confidence": 2}, InvalidInputError, "confidence"),
        ({"exclusive": False}, InvalidInputError, "PREDICATES"),
        ({"sources": ["nowhere"]}, NotFoundError, "nowhere"),
    ],
)
def test_a_bad_assertion_names_its_cause_and_writes_nothing(memory, options, error, cause):
    with pytest.raises(error, match=cause):
        memory.assert_fact("Ana", "lives_in", "Porto", **options)
    assert memory.namespace not in memory.namespaces()


def test_retracting_needs_a_fact_and_a_reason(memory):
    with pytest.raises(NotFoundError):
        memory.retract("f_none", reason="wrong")
    with pytest.raises(InvalidInputError, match="reason"):
        memory.retract(live_in(memory, "Porto", None).id, reason=" ")
