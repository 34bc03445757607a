"""What a write reads does not grow with what is believed."""

import json
from datetime import UTC, datetime

import pytest

from kgmem import Message, Session
from kgmem.beliefs.queries import bearing_on
from kgmem.store.graph import Graph
from tests.beliefs.support import reading_literally


@pytest.fixture
def read(monkeypatch):
    """The name of each statement on beliefs that is run, and the size of its reply."""
    replies, run = [], Graph.__call__

    def counted(graph, name, /, **parameters):
        rows = run(graph, name, **parameters)
        if name.startswith("beliefs."):
            replies.append((name, json.dumps(rows, default=str).count("{")))
        return rows

    monkeypatch.setattr(Graph, "__call__", counted)
    return replies


def test_saying_it_again_reads_no_more_the_fortieth_time(memory, read):
    talk, costs = reading_literally(memory), []
    for times in (2, 38):
        talk.add(["I run"] * times, session_id="s")
        read.clear()
        talk.add("I run", session_id="s")
        costs.append(list(read))
    assert costs[0] == costs[1]

    talk.add("I run", session_id="earlier", at="2020-01-01")
    talk.add("I run", session_id="s")
    [fact] = talk.facts()
    assert len(fact.sources) == 44
    assert [fact] == talk.facts(known_at=datetime.now(UTC))  # which derives it from its events


def test_an_undated_session_is_read_once(memory, read):
    turns = [Message(id=f"m{n}", text="I run") for n in range(30)]
    reading_literally(memory).ingest(Session(id="s", messages=turns))
    assert dict(read)["beliefs.from_undated"] == 1 + len(turns)
    assert memory.facts()[0].sources == tuple(turn.id for turn in turns)


def test_statements_do_not_displace_typed_facts_among_the_known(memory, read):
    said = ["Ana | owns | a Volvo", *(f"I sold car number {n}" for n in range(20)), "I like tea"]
    reading_literally(memory).add(said, session_id="s")
    known = bearing_on(memory._graph, [Message(text='I sold the "car" \\ AND (more')], 3)
    assert [fact.text[:10] for fact in known] == ["Ana owns a", "I sold car", "I sold car"]
    assert dict(read)["beliefs.candidates"] <= 2 * 2 * 3
    assert bearing_on(memory._graph, [Message(text="?")], 1) == known[:1]
