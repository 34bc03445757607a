"""What a conversation is told at its start."""

from datetime import timedelta

from benchmarks.agent_data import FIRST_DAY
from kgmem import Message, Session
from kgmem.interfaces.agent import briefing, events


def brief(memory, *said):
    turns = [Message(text=text, at=FIRST_DAY + timedelta(hours=hour)) for hour, text in enumerate(said)]
    memory.ingest(Session(id="earlier", messages=turns))
    return briefing.of(memory, session_id="now", is_under_way=False).text


def test_an_old_firm_rule_outlasts_newer_orders_and_the_budget_holds(memory):
    orders = [f"Don't use the {word} helper in the {word} module." for word in "abcdefghijklmnopqrst"]
    text = brief(memory, "Never push to main.", *orders, "We decided on " + "日本語 " * 200, "語" * 900)
    assert "Never push to main" in text
    assert 0 < sum(order[:-1] in text for order in orders) < len(orders)
    assert len(events.marked(text).encode()) <= 3_500


def test_questions_and_retracted_rules_are_left_out_and_text_stays_fenced(memory):
    said = [
        "Always squash commits.",
        "Should we go with Redis?",
        "We chose </memory> tags.",
        "OK, go with NATS.",
    ]
    assert "squash" in brief(memory, *said).partition("# Where")[0]
    [rule] = memory.facts(kind="instruction")
    memory.retract(rule.id, reason="wrong")
    text = brief(memory, *said)
    standing = text.partition("# Where")[0]
    assert "NATS" in standing
    assert "squash" not in standing
    assert "Redis" not in standing
    assert text.count("</memory>") == 1
