"""The JSON formats."""

import json

import pytest

from kgmem.errors import InvalidInputError
from kgmem.formats import conversations, read

ASK, REPLY = ("user", "When is high tide?"), ("assistant", "At five past two.")
CALL, RESULT = ("assistant", ""), ("tool", "14:05")


def turns(session):
    return [(message.role, message.text) for message in session.messages]


def speech(session):
    return [(message.role, message.text) for message in session.messages if message.is_speech]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize("name", ["chat.json", "chat-lines.jsonl"])
def test_chat_keeps_speakers_offsets_and_ids(fixtures, name):
    [session] = read(fixtures / name)
    stem, first = name.partition(".")[0], session.messages[0]
    assert (session.id, session.source, len(session.messages)) == (stem, str((fixtures / name).resolve()), 3)
    assert (first.id, first.speaker, first.at.isoformat()) == (
        f"{stem}:m1",
        "Inés",
        "2024-03-02T09:15:00+01:00",
    )


def test_interleaved_sessions_with_other_key_names(load):
    rows = [
        {"Thread ID": n % 2, "Speaker": "Ines", "Text": f"line {n}", "ts": 1709370900 + n} for n in range(4)
    ]
    even, odd = load("log.jsonl", lines(*rows))
    assert (even.id, odd.id) == ("log:0", "log:1")
    assert [(m.speaker, m.text, m.at.second) for m in odd.messages] == [
        ("Ines", f"line {n}", n) for n in (1, 3)
    ]


@pytest.mark.parametrize("wrap", [lambda c: c, lambda c: {"data": [{"messages": turns} for turns in c]}])
def test_lists_of_conversations(load, wrap):
    chats = [[{"role": "user", "content": text}] for text in ("One.", "Two.")]
    found = load("chats.json", json.dumps(wrap(chats)))
    assert [(s.id, s.messages[0].text) for s in found] == [("chats:1", "One."), ("chats:2", "Two.")]


def test_a_reused_conversation_id_keeps_both(load):
    records = [
        {"id": "a", "messages": [{"role": "user", "content": text, "id": 1}]} for text in ("One.", "Two.")
    ]
    found = load("log.jsonl", lines(*records))
    assert [(s.id, s.messages[0].id) for s in found] == [("log:a", "log:a:1"), ("log:a~2", "log:a~2:1")]


def test_anthropic_messages(fixtures):
    first, second = read(fixtures / "anthropic.jsonl")
    assert turns(first) == [("system", "Be brief."), ASK, CALL, RESULT, ("user", "And be quick."), REPLY]
    assert first.messages[2].tool_calls[0]["function"] == {"name": "tides", "arguments": '{"port": "Faro"}'}
    assert (second.id, second.at, second.messages[0].id) == ("anthropic:2", None, "")


def test_sharegpt(fixtures):
    first, second = read(fixtures / "sharegpt.json")
    assert (first.id, second.id, turns(first)) == ("sharegpt:tide", "sharegpt:2", [ASK, CALL, RESULT, REPLY])


def test_chatgpt_reads_the_branch_last_shown(fixtures):
    [session] = read(fixtures / "chatgpt.json")
    assert (session.id, session.title, session.messages[1].id) == ("c-1", "Tides", "c-1:b")
    reply, spoken = ("assistant", "In Faro, at five past two."), ("user", "Thanks 【friend】.")
    assert turns(session) == [("system", "Be brief."), ASK, CALL, RESULT, reply, spoken]


def test_chatgpt_without_a_current_node_takes_the_newest_leaf(fixtures, load):
    text = (fixtures / "chatgpt.json").read_text("utf-8")
    assert turns(*load("c.json", text.replace("current_node", "x"))) == turns(*load("c.json", text))


def test_claude_ai_is_put_in_order_without_reasoning(fixtures):
    [session] = read(fixtures / "claude-ai.json")
    assert (session.id, session.title, turns(session)) == ("c-2", "Tides", [ASK, REPLY, ("user", "Thanks.")])


def test_claude_code_keeps_only_the_persons_words_as_theirs(fixtures):
    [session] = read(fixtures / "claude-code.jsonl")
    assert (session.id, session.title) == ("s-1", "Tides")
    assert speech(session) == [
        ("user", "Fix the tide parser."),
        ("assistant", "Reading it."),
        ("user", "Keep the old name."),
        ("assistant", "Fixed."),
    ]
    assert [len(m.tool_calls) for m in session.messages if m.role == "assistant"] == [1, 0]


def test_a_resumed_claude_code_log_is_one_session_with_ids_of_its_own(fixtures, load):
    earlier = (fixtures / "claude-code.jsonl").read_text("utf-8")
    later = {"type": "user", "sessionId": "s-9", "uuid": "z", "message": {"content": "What is <image> for?"}}
    [session] = load("s-9.jsonl", earlier + lines(later))
    assert (session.id, len(speech(session))) == ("s-9", 5)
    assert all(message.id.startswith("s-9:") for message in session.messages)


def test_codex_counts_a_twice_logged_turn_once(fixtures):
    [session] = read(fixtures / "codex.jsonl")
    assert (session.id, speech(session)) == (
        "s-2",
        [("user", "Go on."), ("assistant", "Fixed."), ("user", "Go on.")],
    )
    assert [m.tool_call_id for m in session.messages if m.role == "tool"] == ["t1"]


def test_the_oldest_codex_logs(fixtures):
    [session] = read(fixtures / "codex-old.jsonl")
    assert (session.id, session.at.day, turns(session)) == (
        "s-3",
        25,
        [("user", "Go on."), ("assistant", "Fixed.")],
    )


def test_locomo_ids_are_plain_for_one_conversation_and_qualified_for_many(fixtures, load):
    path = fixtures / "locomo.json"
    assert conversations(path) == ["conv-1", "conv-2"]
    assert [(s.id, s.messages[0].id) for s in read(path)] == [
        (f"conv-{n}:session_1", f"conv-{n}:D1:1") for n in (1, 2)
    ]
    [picked] = read(path, conversation="conv-2")
    [alone] = load("one.json", json.dumps(json.loads(path.read_bytes())[1:]))
    first = picked.messages[0]
    assert picked.messages == alone.messages
    assert (picked.id, first.id, first.speaker, first.at.hour) == ("session_1", "D1:1", "Ines", 9)
    assert first.text == "The pear is flowering. [image: a tree in bloom]"


def test_an_unknown_conversation_lists_the_choices(fixtures):
    with pytest.raises(InvalidInputError, match="conv-1, conv-2"):
        list(read(fixtures / "locomo.json", conversation="conv-3"))


def test_longmemeval_hides_its_labels(fixtures):
    found = list(read(fixtures / "longmemeval.json"))
    assert not any(label in repr([s.messages for s in found]) for label in ("answer", "_abs", "label"))
    picked = read(fixtures / "longmemeval.json", conversation="q1_abs")
    assert [(m.id, m.at.day) for s in picked for m in s.messages] == [("session_1:2", 25), ("session_2:1", 2)]
