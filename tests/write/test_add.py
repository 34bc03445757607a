from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from kgmem import ConflictError, Document, Entity, InvalidInputError, NotFoundError
from kgmem.write import preparing


def texts(messages):
    return [message.text for message in messages]


def test_messages_become_a_chain_with_entities(memory, cypher):
    memory.add(["Tavi repairs bikes.", {"role": "assistant", "content": "Good for Tavi."}], session_id="s")
    [last] = memory.add("Bye.", session_id="s").ids
    [row] = cypher(
        "MATCH (:Session {namespace: $ns})-[:HAS_MESSAGE]->(a {position: 0})-[:NEXT]->(b)-[:NEXT]->(c) "
        "MATCH (a)-[:MENTIONS]->(e:Entity)<-[:MENTIONS]-(b) RETURN c.id AS last, e.name AS name, e.id AS id",
        ns=memory.namespace,
    )
    assert (row["last"], row["name"]) == (last, "Tavi")
    assert isinstance(memory.get(row["id"]), Entity)
    mentioning = [n for n in memory.neighbours(row["id"]) if n.kind == "message"]
    assert sorted(texts(mentioning)) == ["Good for Tavi.", "Tavi repairs bikes."]
    assert [(s.id, s.message_count, s.complete) for s in memory.sessions()] == [("s", 3, True)]
    assert memory.namespace in memory.namespaces()


def test_reading_back(memory):
    ids = memory.add([str(number) for number in range(6)], session_id="a", at="2024-01-02").ids
    memory.add("early", session_id="b", at="2024-01-01")
    assert texts(memory.messages("a", last=2)) == ["4", "5"]
    assert texts(memory.messages())[:2] == ["early", "0"]
    middle = memory.get(ids[1], around=2)
    assert (texts(middle.before), middle.text, texts(middle.after)) == (["0"], "1", ["2", "3"])
    [newest] = memory.sessions(limit=1)
    assert [newest.id, *(s.id for s in memory.sessions(before=newest))] == ["a", "b"]
    assert [s.id for s in memory.sessions(before="2024-01-02")] == ["b"]
    with pytest.raises(NotFoundError):
        memory.for_namespace("another").get(ids[0])


def test_times_keep_their_offset_and_a_naive_one_is_utc(memory):
    memory.add("a", session_id="s", at=datetime(2024, 1, 1, 0, 30, tzinfo=ZoneInfo("Pacific/Auckland")))
    memory.add("b", session_id="s", at="2024-01-01T00:30")
    memory.add("c", session_id="s")
    zoned, naive, default = (message.at for message in memory.messages("s"))
    assert (zoned.isoformat(), naive.isoformat()) == (
        "2024-01-01T00:30:00+13:00",
        "2024-01-01T00:30:00+00:00",
    )
    assert abs(datetime.now(UTC) - default) < timedelta(hours=1)


def test_metadata_comes_back_unchanged_and_claims_nothing(memory):
    metadata = {
        "trip": {"legs": [{"n": 1}]},
        "mix": [1, "a", None],
        "namespace": "B",
        "user_id": "B",
        "id": "x",
    }
    [id] = memory.add("A note.", session_id="s", metadata=metadata).ids
    assert id != "x"
    assert memory.get(id).metadata == metadata
    assert memory.for_namespace("B").messages() == []


def test_every_shape_of_content_is_kept_in_order_and_only_speech_is_recalled(memory):
    call = {"id": "c1", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJDRA=="}}
    turns = [
        {"role": "system", "content": "I live in Oslo. Talk about drizzle."},
        {"role": "user", "content": [{"type": "text", "text": "Is this drizzle?"}, image]},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "content": "drizzle", "tool_call_id": "c1"},
        {"role": "user", "content": ""},
    ]
    memory.add(turns, session_id="s")
    stored = memory.messages("s")
    assert [message.role for message in stored] == [turn["role"] for turn in turns]
    assert (list(stored[2].tool_calls), stored[3].tool_call_id) == ([call], "c1")
    assert "QUJDRA" not in repr(stored)
    assert [hit.id for hit in memory.recall("drizzle")] == [stored[1].id]
    assert memory.facts() == []

    copy = memory.for_namespace(memory.namespace + "-copy")
    copy.add([message.to_dict() for message in stored], session_id="s")
    assert copy.messages("s") == stored


def test_odd_text_is_stored_with_replacements(memory):
    odd = "walrus <|endoftext|> \ud83d and \0"
    [id] = memory.add(odd, session_id="s").ids
    assert memory.get(id).text == "walrus <|endoftext|> \ufffd and \ufffd"
    assert memory.recall(odd)[0].id == id


def test_an_id_is_stored_once_and_the_same_words_again_are_one_fact(memory):
    turn = {"role": "user", "content": "I live in Porto.", "id": "one"}
    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(lambda _: memory.add([turn, turn], session_id="s"), range(2)))
    assert sorted((report.ids, report.skipped) for report in reports) == [((), 2), (("one",), 1)]
    memory.add(turn | {"id": "two"}, session_id="s")
    assert [fact.sources for fact in memory.facts()] == [("one", "two")]


def test_an_id_in_use_elsewhere_is_a_conflict_that_writes_nothing(memory):
    memory.add({"role": "user", "content": "a", "id": "one"}, session_id="s")
    memory.ingest(Document(id="doc", text="text"))
    for id in ("one", "doc"):
        with pytest.raises(ConflictError, match=id):
            memory.add(["fine", {"role": "user", "content": "b", "id": id}], session_id="other")
    assert texts(memory.messages()) == ["a"]


@pytest.mark.parametrize(
    ("turns", "options", "cause"),
    [
        (["fine", 3], {}, "Message 2"),
        ("a", {"at": "the other day"}, "not a time"),
        ("a", {"metadata": {"x": object()}}, "JSON"),
        ("a", {"session_id": ""}, "session_id"),
        pytest.param("a" * 5_000_001, {}, "at most", id="too long"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(memory, turns, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        memory.add(turns, **{"session_id": "s"} | options)
    assert memory.messages() == []


def test_eight_writers_make_one_chain_and_two_entities(memory):
    def write(worker):
        for _ in range(25):
            memory.add("Ana met Bo" if worker % 2 else "Bo met Ana", session_id=f"s{worker % 3}")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))
    status = memory.status(check=True)
    assert (status.counts["messages"], status.counts["entities"], status.problems) == (200, 2, [])


def test_handles_on_one_client_never_mix_their_writes(memory):
    handles = [memory.for_namespace(f"{memory.namespace}-{name}") for name in "AB"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: handles[n % 2].add(f"Brightmill {n % 2}", session_id="s"), range(20)))
    for number, handle in enumerate(handles):
        assert texts(handle.messages()) == [f"Brightmill {number}"] * 10
        assert handle.status(check=True).problems == []


def test_a_long_list_is_appended_in_batches(memory, monkeypatch):
    monkeypatch.setattr(preparing, "MAX_BATCH_MESSAGES", 3)
    memory.add(list("abcdefgh"), session_id="s")
    assert texts(memory.messages("s")) == list("abcdefgh")
    assert memory.status(check=True).problems == []
