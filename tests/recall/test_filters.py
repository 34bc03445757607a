"""Scopes and filters hold in every arm, and before any cut."""

import uuid
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem import Document, Message, Session
from kgmem.store import search

START = datetime(2024, 1, 1, tzinfo=UTC)
NEEDLE_AT = START + timedelta(hours=30, minutes=30)


@pytest.fixture(scope="module")
def crowd(shared_client):
    """More close matches than any index is asked for, and one poor match that each filter can single out."""
    memory = shared_client.for_namespace(f"crowd-{uuid.uuid4().hex}")
    turns = [
        Message(
            id=f"m{i}",
            text=f"Green tea, cup {i}, at the Brightmill Hotel.",
            speaker=("Ana", "Bo", None)[i % 3],
            role="assistant" if i % 3 == 2 else "user",
            at=START + timedelta(hours=i),
            metadata={"team": i % 2},
        )
        for i in range(120)
    ]
    needle = Message(id="needle", text="Oolong is nice", speaker="Cy", at=NEEDLE_AT, metadata={"team": "x"})
    sessions = [Session(id=f"s{i}", messages=turns[i * 20 : i * 20 + 20]) for i in range(6)]
    memory.ingest([*sessions, Session(id="lone", messages=[needle])])
    return memory


@pytest.mark.parametrize(
    "options",
    [
        {"session_id": "lone"},
        {"speaker": "cy"},
        {"where": {"team": "x"}},
        {"since": NEEDLE_AT, "until": NEEDLE_AT + timedelta(minutes=30)},
        {"exclude": [f"m{i}" for i in range(120)]},
    ],
    ids=lambda options: next(iter(options)),
)
def test_a_filter_applies_before_the_cut(crowd, options):
    assert [hit.id for hit in crowd.recall("green tea", limit=5, scope="session", **options)] == ["needle"]


def test_a_crowded_namespace_does_not_hide_a_small_one(crowd, memory):
    memory.add("I enjoy oolong", session_id="s")
    assert [hit.text for hit in memory.recall("green tea", limit=5, scope="session")] == ["I enjoy oolong"]


hours = st.integers(0, 120).map(lambda hour: START + timedelta(hours=hour))
filters = st.fixed_dictionaries(
    {},
    optional={
        "session_id": st.sampled_from(["s0", "s3"]),
        "speaker": st.sampled_from(["Ana", "assistant"]),
        "where": st.sampled_from([{"team": 0}, {"team": 1.0}]),
        "as_of": hours,
        "since": hours,
        "exclude": st.just(["m0", "m3", "m60"]),
    },
)


@settings(max_examples=20)
@given(filters)
def test_hits_are_exactly_what_passes_the_filters(crowd, options):
    def passes(message):
        return (
            options.get("session_id", message.session_id) == message.session_id
            and options.get("speaker") in (None, message.speaker or message.role)
            and options.get("where", message.metadata) == message.metadata
            and options.get("since", START) <= message.at <= options.get("as_of", message.at)
            and message.id not in options.get("exclude", ())
        )

    expected = {message.id for message in crowd.messages() if passes(message)}
    hits = crowd.recall("tea at the Brightmill Hotel", limit=30, scope="session", min_score=0, **options)
    assert {hit.id for hit in hits} <= expected
    assert len(hits) == min(30, len(expected))
    scores = [hit.score for hit in hits]
    assert scores == sorted(scores, reverse=True)
    assert all(0 <= score <= 1 for score in scores)


def test_a_recall_changes_nothing(crowd, cypher, undisturbed):
    def state():
        return cypher(
            "MATCH (n {namespace: $ns}) RETURN properties(n) AS stored ORDER BY elementId(n)",
            ns=crowd.namespace,
        )

    before = state()
    recall = partial(crowd.recall, "green tea", limit=20)
    first, second = undisturbed(recall, recall)
    assert first == second
    assert state() == before


@pytest.mark.parametrize(
    ("where", "deeper", "scans"),
    [({"team": 1}, (2, 8), False), ({"team": 0, "nobody": "has"}, (2,), True), ({"team": "x"}, (1,), True)],
)
def test_a_where_finds_the_same_by_the_index_as_by_a_scan(crowd, monkeypatch, where, deeper, scans):
    """No text has the question's words, so only vectors can find any."""

    def found():
        hits = crowd.recall("verdant beverage, hostelry", where=where, scope="session", min_score=0, limit=40)
        return [(hit.id, hit.signals["vector"]) for hit in hits]

    scanned, asked = found(), []
    nearest_passing = search.Search._nearest_passing

    def noted(self, part, vector):
        asked.append(nearest_passing(self, part, vector))
        return asked[-1]

    monkeypatch.setattr(search.Search, "_nearest_passing", noted)
    monkeypatch.setattr(search, "MOST_SCANNED", 0)
    monkeypatch.setattr(search, "_DEEPER", deeper)
    assert found() == scanned
    assert bool(scanned) == ("nobody" not in where)
    if crowd._backend.server.filters_vectors:
        assert any(asked) != scans


def test_the_graph_does_not_lead_past_a_filter(memory):
    turns = [("Ana", "Where is the Brightmill key?"), ("Bo", "Under the fern.")]
    memory.add([{"role": "user", "name": who, "content": text} for who, text in turns], session_id="one")
    memory.add("Brightmill changed its locks.", session_id="two")
    assert {hit.speaker for hit in memory.recall("Brightmill key", speaker="Ana", min_score=0)} == {"Ana"}
    assert {hit.session_id for hit in memory.recall("Brightmill key", session_id="one", min_score=0)} == {
        "one"
    }


@pytest.mark.parametrize("scope", ["all", "knowledge"])
def test_a_fact_passes_a_filter_only_through_its_source(memory, scope):
    for day, colour in enumerate(("red", "blue"), start=1):
        turn = {"role": "user", "name": colour, "content": f"The key is {colour}"}
        ids = memory.add(turn, session_id=colour, metadata={"tag": colour}, at=f"2024-01-0{day}").ids
        memory.assert_fact("key", "looks", colour, sources=ids, valid_from=f"2024-01-0{day}", exclusive=False)
    memory.ingest([Document(id="d", text="The spare key is blue")])
    for options in (
        {"session_id": "red"},
        {"speaker": "red"},
        {"where": {"tag": "red"}},
        {"until": "2024-01-02"},
    ):
        hits = memory.recall("key colour", scope=scope, min_score=0, **options)
        assert {hit.kind for hit in hits} == ({"fact", "message"} if scope == "all" else {"fact"})
        assert "blue" not in hits.context().text


def test_a_shared_namespace_gives_its_knowledge_and_never_its_messages(memory):
    company = memory.for_namespace(memory.namespace + "-company")
    said = company.add("Refunds at Brightmill Foods are a secret mess.", session_id="s").ids
    company.assert_fact("refund window", "lasts", "30 days", sources=said)
    company.ingest(
        [Document(id="policy", text="Brightmill Foods gives refunds.", metadata={"topic": "refunds"})]
    )
    customer = memory.for_namespace(memory.namespace, shared=[company.namespace])
    customer.add("I want a refund.", session_id="s")

    def found(**options):
        hits = customer.recall("Brightmill Foods refund", min_score=0, **options)
        return {(hit.kind, hit.namespace == company.namespace) for hit in hits}

    assert found(scope="session") == {("message", False)}
    assert found(scope="knowledge") == {("fact", True), ("document", True)}
    assert found() == found(scope="session") | found(scope="knowledge")
    assert found(where={"topic": "refunds"}) == {("document", True)}
    assert {hit.namespace for hit in memory.recall("refund", min_score=0)} == {memory.namespace}


def test_system_and_tool_turns_are_never_recalled(memory):
    roles = ("system", "user", "tool")
    memory.add([{"role": role, "content": f"The {role} mentions walnuts."} for role in roles], session_id="s")
    assert [hit.role for hit in memory.recall("walnuts", scope="session", min_score=0)] == ["user"]
