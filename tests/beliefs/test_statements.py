"""Facts in their speaker's own words, and the kinds of facts."""

import io
from datetime import UTC, datetime

import pytest

from kgmem import InvalidInputError, Message, Session
from tests.beliefs.support import reading_literally

CLAUSE = "I'm running the Ghent marathon in May."


@pytest.fixture
def talk(memory):
    return reading_literally(memory, kind="plan", lasting=0.25, at=datetime(2999, 5, 1, tzinfo=UTC))


def about(memory, fact):
    return [near.text for near in memory.neighbours(fact.id) if near.relationship == "ABOUT"]


def test_a_statement_is_its_clause_and_saying_it_again_adds_a_source(talk, cypher):
    first = talk.add(CLAUSE, session_id="s", at="2024-03-01").ids
    again = talk.add(["i’m running  the ghent marathon in may!!", "I bought new shoes"], session_id="t").ids

    running, shoes = talk.facts("I")
    assert (running.text, running.value, running.predicate) == (CLAUSE, CLAUSE, "statement")
    assert (running.kind, running.lasting) == ("plan", 0.25)
    assert running.sources == (first[0], again[0])
    assert (running.valid_from, running.valid_to) == (datetime(2024, 3, 1, tzinfo=UTC), None)
    assert about(talk, running) == about(talk, shoes) == ["user"]
    query = "MATCH (f:Fact {namespace: $ns}) RETURN DISTINCT f.fact_kind AS kind, f.lasting AS lasting"
    assert cypher(query, ns=talk.namespace) == [{"kind": "plan", "lasting": 0.25}]
    assert talk.facts(known_at=datetime.now(UTC)) == [running, shoes]
    assert running.id in [hit.id for hit in talk.recall("marathon", scope="knowledge")]


def test_a_statement_follows_its_user_and_stays_retracted_or_forgotten(talk):
    talk.add([CLAUSE, "I bought new shoes"], session_id="s")
    facts = {fact.text: fact for fact in talk.facts()}
    running = facts[CLAUSE]
    talk.configure(user_name="Ana")
    assert {fact.id for fact in talk.facts("Ana")} == {fact.id for fact in facts.values()}
    assert about(talk, running) == ["Ana"]

    talk.retract(running.id, reason="A joke")
    talk.forget(fact_id=facts["I bought new shoes"].id)
    talk.extract(redo=True)
    assert talk.facts() == []
    assert [fact.id for fact in talk.facts(include_retracted=True)] == [running.id]
    assert talk.reinstate(running.id).text == CLAUSE


def test_a_statement_is_withdrawn_with_its_words_and_takes_a_new_reading(talk):
    for text in (CLAUSE, "I gave up running"):
        talk.ingest(Session(id="s", messages=[Message(id="m", text=text)]))
    assert [fact.text for fact in talk.facts()] == ["I gave up running"]
    assert len(talk.facts(include_retracted=True)) == 2

    reading_literally(talk, kind="event", lasting=0).extract(redo=True)
    assert [(fact.kind, fact.lasting) for fact in talk.facts()] == [("event", 0)]


def test_facts_are_chosen_by_kind_even_if_stored_without_one(talk, cypher):
    talk.add(["Ana | dislikes | olives", "Ana | lives_in | Porto", CLAUSE], session_id="s")
    typed = talk.facts("Ana")
    cypher("MATCH (f:Fact {namespace: $ns, subject: 'Ana'}) REMOVE f.fact_kind, f.lasting", ns=talk.namespace)
    assert talk.facts("Ana") == typed
    for kind, values in {"preference": ["olives"], "state": ["Porto"], "plan": [CLAUSE], "event": []}.items():
        assert [fact.value for fact in talk.facts(kind=kind)] == values
    with pytest.raises(InvalidInputError, match="kind must be one of state, preference"):
        talk.facts(kind="wish")


@pytest.mark.parametrize("wrong", [{"kind": "wish"}, {"lasting": 2}, {"lasting": float("nan")}])
def test_a_claim_with_a_wrong_kind_or_lasting_is_rejected_and_its_message_kept(memory, wrong):
    report = reading_literally(memory, **wrong).add(CLAUSE, session_id="s")
    assert next(iter(wrong)) in report.extraction.rejected_lines[0].reason
    assert (memory.facts(), len(memory.messages())) == ([], 1)


def test_a_statement_is_restored_whole_and_sound(talk):
    talk.add([CLAUSE, CLAUSE], session_id="s")
    file, copy = io.BytesIO(), talk.for_namespace(talk.namespace + "-copy")
    talk.export(file)
    copy.restore(io.BytesIO(file.getvalue()))
    assert copy.facts() == talk.facts() != []
    assert copy.status(check=True).problems == []
