"""Messages in JSON as phones and chat apps save them."""

import json

import pytest

from kgmem.formats.reread import formerly


def said(session):
    return [(message.speaker or message.role, message.text) for message in session.messages]


@pytest.mark.parametrize("wrap", [lambda turns: turns, lambda turns: {"messages": turns}])
@pytest.mark.parametrize(
    ("who", "key", "sent", "received"),
    [
        ("name", "type", "sent", "received"),
        ("name", "type", 2, 1),
        ("name", "direction", "out", "in"),
        ("sender", "is_from_me", True, False),
        ("from", "fromMe", 1, 0),
    ],
)
def test_what_a_phone_sent_is_the_users(load, wrap, who, key, sent, received):
    turns = [{who: "Ana", key: sent, "body": "One"}, {who: "Ana", key: received, "body": "Two"}]
    [session] = load("t.json", json.dumps(wrap([*turns, {key: received, "body": "Three"}])))
    assert said(session) == [("user", "One"), ("Ana", "Two"), ("Unknown speaker", "Three")]
    assert session.messages[0].metadata == {who: "Ana"}
    assert [turn.speaker for turn in formerly(session.messages[0])] == ["Ana"]


@pytest.mark.parametrize(
    ("who", "key", "first", "second"),
    [
        ("from", "direction", "outbound", "inbound"),
        ("name", "status", "sent", "received"),
        ("name", "state", "sent", "sent"),
        ("name", "type", "text", "draft"),
        ("name", "direction", "north", "east"),
    ],
)
def test_a_named_sender_keeps_the_words(load, who, key, first, second):
    turns = [{who: "Bo", key: first, "text": "One"}, {who: "Ana", key: second, "text": "Two"}]
    assert said(*load("t.json", json.dumps(turns))) == [("Bo", "One"), ("Ana", "Two")]


def test_messengers_download(load):
    name = "Zoë".encode().decode("latin-1")
    turns = [
        {
            "sender_name": name,
            "timestamp_ms": 1710449400000,
            "content": "Tromsø 🙂".encode().decode("latin-1"),
        },
        {"sender_name": "Bo", "timestamp_ms": 1710449350000, "photos": [{"uri": "a.jpg"}]},
        {"sender_name": "Bo", "timestamp_ms": 1710449300000, "content": "Où?"},
    ]
    [session] = load("message_1.json", json.dumps({"participants": [], "messages": turns, "title": name}))
    assert (session.title, said(session)) == ("Zoë", [("Bo", "Où?"), ("Zoë", "Tromsø 🙂")])


def test_a_discord_channel(load):
    turns = [
        {"id": "1", "type": "Default", "content": "One", "author": {"name": "ana_r", "nickname": "Ana"}},
        {"id": "2", "type": "Reply", "content": "Two", "author": {"name": "Kit", "isBot": True}},
        {"id": "3", "type": "ChannelPinnedMessage", "content": "Pinned a message.", "author": {"name": "bo"}},
    ]
    saved = {"guild": {"id": "1"}, "channel": {"id": "22", "name": "yard"}, "messages": turns}
    [session] = load("t.json", json.dumps(saved))
    assert (session.id, session.title) == ("t:22", "yard")
    assert [(m.role, m.speaker) for m in session.messages] == [
        ("user", "Ana"),
        ("assistant", "Kit"),
        ("system", "bo"),
    ]
