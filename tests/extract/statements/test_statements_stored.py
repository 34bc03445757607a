"""The default extractor's statements, in a real store."""

from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract import local

BAKERY = "I opened my own bakery last month"


def test_both_tiers_are_stored_and_saying_it_again_adds_a_source(memory):
    memory.add(f"I live in Lisbon. {BAKERY}, any tips?", session_id="one")
    memory.add(f"Oh, and {BAKERY}!", session_id="two")

    typed, statement = sorted(memory.facts(), key=lambda fact: fact.predicate)
    assert (typed.predicate, typed.value) == ("lives_in", "Lisbon")
    assert (statement.predicate, statement.value, statement.kind) == (STATEMENT, BAKERY, "event")
    assert len(statement.sources) == 2
    assert memory.status().models["extractor"] == "rules"

    memory.extract(redo=True)
    assert {fact.id for fact in memory.facts()} == {typed.id, statement.id}


def test_an_answer_carries_a_question_that_was_stored_before_it(memory):
    memory.add({"role": "assistant", "content": "How long is your commute?"}, session_id="one")
    memory.add("About 50 minutes.", session_id="one")
    assert [fact.value for fact in memory.facts()] == ["How long is your commute? About 50 minutes"]


def test_a_failing_model_loses_no_message_and_no_typed_fact(memory, monkeypatch):
    def broken():
        raise OSError("no weights")

    with monkeypatch.context() as patched:
        patched.setattr(local, "fitted_model", broken)
        (id,) = memory.add(f"I live in Lisbon. {BAKERY}.", session_id="one").ids
    assert BAKERY in memory.get(id).text
    assert [fact.value for fact in memory.facts()] == ["Lisbon"]

    memory.extract(redo=True)
    assert {fact.value for fact in memory.facts()} == {"Lisbon", BAKERY}
