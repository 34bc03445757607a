"""Facts in recall: only live ones, and a replaced claim never stands alone."""

from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def moves(memory):
    """Says where Ana lives on each date, in words that the extractor passes over."""

    def say(*cities):
        made = []
        for month, city in enumerate(cities, start=1):
            at = datetime(2024, month, 1, tzinfo=UTC)
            (id,) = memory.add(f"Home town: {city}.", session_id=f"s{month}", at=at).ids
            made.append((id, memory.assert_fact("Ana", "lives_in", city, valid_from=at, sources=[id]).id))
        return made

    return say


def ids(hits):
    return [hit.id for hit in hits]


def test_the_replacing_belief_is_directly_above_the_outdated_message(memory, moves):
    (porto, _), _, (_, ghent) = moves("Porto", "Lyon", "Ghent")
    hits = memory.recall("Porto")
    assert ids(hits)[:2] == [ghent, porto]
    assert hits[1].outdated_by == ghent
    assert hits[0].score >= hits[1].score
    assert [hit.id for hit in hits if hit.kind == "fact"] == [ghent]


def test_scope_and_filters_keep_the_mark_but_not_the_belief(memory, moves):
    (porto, _), (_, ghent) = moves("Porto", "Ghent")
    for options in (
        {"scope": "session"},
        {"session_id": "s1"},
        {"until": "2024-02-01"},
        {"exclude": [ghent]},
    ):
        hits = memory.recall("Porto", **options)
        assert (hits[0].id, hits[0].outdated_by) == (porto, ghent)
        assert ghent not in ids(hits)


def test_as_of_gives_what_held_then(memory, moves):
    (porto, fact), _ = moves("Porto", "Ghent")
    hits = memory.recall("Ana's home town", as_of="2024-01-15", min_score=0)
    assert {hit.id: hit.outdated_by for hit in hits} == {porto: None, fact: None}


def test_a_message_is_not_outdated_once_its_value_holds_again(memory, moves):
    (first, _), (second, _), (_, again) = moves("Porto", "Ghent", "Porto")
    marks = {hit.id: hit.outdated_by for hit in memory.recall("home town", scope="session")}
    assert (marks[first], marks[second]) == (None, again)


def test_a_retracted_fact_is_never_recalled_and_marks_its_source(memory, moves):
    ((porto, fact),) = moves("Porto")
    assert fact in ids(memory.recall("Where does Ana live?"))
    memory.retract(fact, reason="misheard")
    for as_of in (None, "2024-01-15"):
        hits = memory.recall("Ana Porto", as_of=as_of, min_score=0)
        assert [(hit.id, hit.outdated_by) for hit in hits] == [(porto, fact)]


def test_after_thirty_changes_the_latest_value_is_first(memory):
    start = datetime(2024, 1, 1, tzinfo=UTC)
    turns = [
        {"role": "user", "content": f"My desk is number {100 + day}", "at": start + timedelta(day)}
        for day in range(30)
    ]
    memory.add(turns, session_id="s")
    for scope in ("all", "session", "knowledge"):
        hits = memory.recall("Which desk is mine?", limit=3, scope=scope)
        assert "129" in hits[0].text
        assert all("129" in hit.text or hit.outdated_by for hit in hits)


def test_a_fact_leaves_a_scarce_place_to_something_new(memory):
    lines = ["Kayak: bought.", "The kayak club meets on the canal.", "Kayak lessons were hard."]
    said = [memory.add(line, session_id=line).ids[0] for line in lines]
    fact = memory.assert_fact("Ana", "owns", "a kayak", sources=said[:1])
    assert set(ids(memory.recall("kayak", limit=3))) == set(said)
    assert fact.id in ids(memory.recall("kayak", limit=4))


def test_the_mark_says_which_of_a_messages_claims_no_longer_holds(memory):
    (first,) = memory.add("I'm allergic to peanuts and shellfish.", session_id="s").ids
    memory.add("Turns out I'm not allergic to shellfish.", session_id="t")
    claims = {hit.id: hit.outdated_claims for hit in memory.recall("allergic to peanuts")}
    assert claims.pop(first) == ("user is allergic to shellfish",)
    assert not any(claims.values())


def test_a_statement_says_whose_words_it_is(memory):
    memory.add(
        {"role": "user", "name": "Ana", "content": "I opened my own bakery last month."}, session_id="s"
    )
    (hit,) = memory.recall("bakery", scope="knowledge")
    assert (hit.speaker, hit.text) == ("Ana", "I opened my own bakery last month")
