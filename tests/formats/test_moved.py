"""Reading mem0's, Graphiti's and Zep's data."""

import json

import pytest

from kgmem import Document, Problem
from kgmem.formats import read, sources
from tests.formats.logs import lines
from tests.formats.moved import edge, episode, memory, node


def turns(results):
    found = []
    for session in results:
        found += [(turn.id, turn.role, turn.speaker, turn.text) for turn in session.messages]
    return found


@pytest.mark.parametrize(
    "written",
    [
        lambda items: json.dumps({"results": items}),
        lambda items: json.dumps({"count": 2, "next": None, "results": items}, indent=2),
        lambda items: json.dumps([{"results": items[:1]}, {"results": []}, {"results": items[1:]}]),
        json.dumps,
        lambda items: lines(*items),
    ],
)
def test_memories_keep_their_ids_times_and_metadata_however_they_were_saved(load, written):
    own = {"topic": "home", "record": 7, "user_id": "other"}
    rewritten = memory("m1", "Lives in Oslo", updated_at="2024-05-01T00:00:00Z", metadata=own, run_id="r")
    [session] = load("m.json", written([rewritten, memory("m2", "Hello", role="assistant", run_id="r")]))
    assert (session.id, session.metadata) == ("mem0:ana:r", {"imported_from": "mem0", "user_id": "ana"})
    assert turns([session]) == [("m2", "assistant", None, "Hello"), ("m1", "user", None, "Lives in Oslo")]
    said, remembered = session.messages
    assert (said.at.isoformat(), remembered.at.month) == ("2024-03-01T09:00:00-08:00", 5)
    assert "record" not in said.metadata
    kept = {"topic": "home", "user_id": "ana", "metadata.user_id": "other", "metadata.record": 7}
    assert kept.items() <= remembered.metadata.items()


def test_a_damaged_record_is_named_and_the_rest_is_read(load, tmp_path):
    items = [memory("m1", "Likes tea"), memory("m2", None), 7, memory("m4", "Has a cat", made="soon")]
    *problems, session = load("m.json", json.dumps({"results": items, "relations": [{"source": "ana"}]}))
    assert [problem.place[-8:] for problem in problems] == ["record 2", "record 3", "record 4"]
    assert len(session.messages) == 1
    assert "relations are left out" in next(sources(tmp_path / "m.json")).problem.reason
    problem, _ = load("g.json", json.dumps([edge("e1", "IS", "It is"), edge("e2", "IS", "It was", "soon")]))
    assert isinstance(problem, Problem)


def test_an_episodes_speaker_is_in_its_content_and_never_its_name(load):
    episodes = [
        episode("p3", "Bo Li: Hi.\nassistant: Hello.\nIt is: late.", "2020-01-05T09:03:00Z"),
        episode("p2", "(assistant): Noted.", "2020-01-05 09:02:00+00:00", source="EpisodeType.message"),
        episode("p1", "Ana(user): I live in Oslo.\nNote: by the sea."),
        episode("p4", "I am the manual: read me.", source="text"),
        episode("p5", "I have no label."),
    ]
    manual, unlabelled, session = load("g.json", json.dumps({"episodes": episodes}))
    assert turns([session]) == [
        ("p1", "user", "Ana", "I live in Oslo.\nNote: by the sea."),
        ("p2", "assistant", None, "Noted."),
        ("p3", "user", "Bo Li", "Hi."),
        ("p3.2", "assistant", None, "Hello.\nIt is: late."),
    ]
    assert isinstance(unlabelled, Document)
    assert (manual.id, manual.title, manual.metadata["user_id"]) == ("p4", "ep-p4", "ana")
    bare = load("bare.json", json.dumps([{"name": "ep0", "content": "Ana(user): Hi."}]))
    assert turns(bare) == [("", "user", "Ana", "Hi.")]


def test_zeps_episodes_of_either_version_keep_their_threads(load):
    common = {
        "content": "Re: hi",
        "created_at": "2024-01-01T00:00:00Z",
        "source": "message",
        "processed": True,
    }
    third = {"uuid_": "z3", "role": "Ana", "role_type": "user", "thread_id": "t"}
    fourth = {"uuid": "z4", "role": "assistant", "role_name": "Max", "thread_uuid": "t"}
    [session] = load("z.json", json.dumps({"user_id": "u7", "episodes": [common | third, common | fourth]}))
    assert session.id == "graphiti:u7:t"
    assert turns([session]) == [("z3", "user", "Ana", "Re: hi"), ("z4", "assistant", "Max", "Re: hi")]


def test_nodes_name_an_edges_ends_from_anywhere_in_the_file(load):
    wrapped = {"type": "node", "properties": node("n2", "Oslo")}
    [session] = load("g.jsonl", lines(node("n1", "Ana"), edge("e1", "LIVES_IN", "She is there"), wrapped))
    about = session.messages[0].metadata
    assert (about["source_node_name"], about["target_node_name"], about["episodes"]) == (
        "Ana",
        "Oslo",
        ["p0"],
    )
    assert "fact_embedding" not in about


def test_chats_with_like_keys_are_still_chats(tmp_path):
    chat = {"id": "c", "memory": "on", "messages": [{"uuid": "u", "role": "user", "content": "Bo(user): hi"}]}
    for number, value in enumerate((chat, chat["messages"])):
        (tmp_path / f"{number}.json").write_text(json.dumps(value))
    assert [text for *_, text in turns(read(tmp_path))] == ["Bo(user): hi"] * 2
