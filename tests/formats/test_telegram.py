import json

import pytest

from kgmem.formats import json_records, sittings


def message(id, text, sender="Ana", **more):
    sent = {"date": f"2024-03-14T20:{id % 60:02}:00", "date_unixtime": str(1710442800 + id % 60 * 60)}
    return {
        "id": id,
        "type": "message",
        **sent,
        "from": sender,
        "from_id": f"user{sender}",
        "text": text,
    } | more


def chat(*messages, id=7, name="Ana", type="personal_chat"):
    return {"name": name, "type": type, "id": id, "messages": list(messages)}


def said(session):
    return [(m.speaker, m.text) for m in session.messages]


@pytest.mark.parametrize("saved", [{"indent": 1}, {}, {"sort_keys": True}])
def test_formatted_text_is_whole_and_notices_are_not_speech(load, saved):
    link = {"type": "text_link", "text": "here", "href": "https://example.org/"}
    export = chat(
        {
            "id": 1,
            "type": "service",
            "date": "2024-03-14T20:00:00",
            "actor": "Ana",
            "action": "join",
            "text": "",
        },
        message(2, ["The code is ", {"type": "bold", "text": "4417"}, ", see ", link]),
        message(3, "", photo="(File not included.)"),
        message(4, "", "Bo", poll={"question": "When?", "answers": [{"text": "June", "voters": 1}]}),
    )
    [session] = load("result.json", json.dumps(export, **saved))
    assert said(session) == [("Ana", "The code is 4417, see here"), ("Bo", "When?\n- June")]
    first = session.messages[0]
    assert (first.id, first.at.isoformat()) == ("result:7:2", "2024-03-14T20:02:00+01:00")
    assert first.metadata == {"links": ["https://example.org/"]}


def test_words_go_to_whoever_wrote_them(load):
    export = chat(
        message(1, "I live in Oslo.", forwarded_from="Bo"),
        message(2, "I live in Rome.", forwarded_from=None),
        message(3, "I live in Bath.", None),
        message(4, "I live in Lyon.", from_id="user99"),
        message(5, "It is raining.", "Weather", from_id="user7"),
        type="bot_chat",
    )
    [session] = load("result.json", json.dumps(export))
    assert [(m.role, m.speaker) for m in session.messages] == [
        ("user", "Bo"),
        ("user", "Unknown speaker"),
        ("user", "Deleted account"),
        ("user", "Ana (2)"),
        ("assistant", "Weather"),
    ]


def test_a_whole_account_is_read_without_holding_it(load, monkeypatch):
    monkeypatch.setattr(json_records, "_BLOCK", 100)
    monkeypatch.setattr(json_records, "MAX_RECORD_CHARACTERS", 1000)
    monkeypatch.setattr(sittings, "MAX_MESSAGES", 20)
    account = {
        "about": "Your data.",
        "personal_information": {"user_id": 1, "first_name": "Bo"},
        "contacts": {"list": [{"first_name": "Ana", "date_unixtime": "0"}]},
        "chats": {"about": "", "list": [chat(id=6), chat(*(message(n, f"Hi {n}") for n in range(1, 31)))]},
        "left_chats": {"list": [chat(message(1, "Bye", "Cy"), id=8, name="Yard")]},
    }
    found = load("result.json", json.dumps(account, indent=1))
    assert [(s.id, s.title, len(s.messages)) for s in found] == [
        ("result:7", "Ana", 20),
        ("result:7:2024-03-14-2021", "Ana", 10),
        ("result:8", "Yard", 1),
    ]


def test_an_export_that_was_pasted_with_a_fence(load):
    export = json.dumps(
        chat(message(1, ["It is ", {"type": "bold", "text": "4417"}], type="Message"), id=7.0)
    )
    [session] = load("result.json", f"```json\n{export}\n```\n")
    assert (session.id, said(session)) == ("result:7", [("Ana", "It is 4417")])


def test_a_damaged_message_costs_only_itself(load):
    text = json.dumps(chat(message(1, "One"), message(2, "Two"), message(3, "Three")), indent=1)
    problem, session = load("result.json", text.replace('"Two"', "Two"))
    assert "not valid JSON" in problem.reason
    assert said(session) == [("Ana", "One"), ("Ana", "Three")]


def test_a_cut_off_export_gives_what_it_has_and_says_so(load):
    text = json.dumps(chat(message(1, "One"), message(2, "Two")), indent=1)
    for cut in range(text.index('"id": 2'), len(text), 7):
        session, problem = load("result.json", text[:cut])
        assert "cut off" in problem.reason
        assert said(session)[0] == ("Ana", "One")
