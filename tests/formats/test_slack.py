import json
import shutil

import pytest

from kgmem.formats import read, sources
from kgmem.records import Session

DAY = 86_400
START = 1710410400  # 2024-03-14 10:00 UTC


def ts(seconds):
    return f"{START + seconds}.000100"


def post(seconds, user, text, **more):
    return {"type": "message", "user": user, "text": text, "ts": ts(seconds)} | more


FILES = {
    "users.json": [
        {"id": "U1", "name": "ana", "profile": {"real_name": "Ana Ruiz", "display_name": "ana"}},
        {"id": "U2", "name": "bo", "real_name": "Bo de Wit"},
        {"id": "U3", "name": "alex.k", "real_name": "Alex"},
        {"id": "U4", "name": "alex.m", "real_name": "Alex"},
    ],
    "channels.json": [{"id": "C1", "name": "general"}, {"id": "C2", "name": "yard"}],
    "dms.json": [{"id": "D1", "members": ["U1", "U2"]}],
    "general/2024-03-14.json": [
        post(0, "U2", "<@U2> has joined the channel", subtype="channel_join"),
        post(60, "U1", "Who has the key?", thread_ts=ts(60), reply_count=2),
        post(120, "U1", "<!here> <@U2>: see <#C2> &amp; <https://example.org/a|the plan>, 1 &lt; 2"),
        post(180, "U2", "I do.", thread_ts=ts(60)),
    ],
    "general/2024-04-20.json": [
        post(37 * DAY, "U1", "Found it.", thread_ts=ts(60), subtype="thread_broadcast")
    ],
    "yard/2024-03-14.json": [
        post(5, "U4", "I live in Bath."),
        post(0, "U3", "I live in Oslo."),
        post(9, "U9", "I am a guest.", user_profile={"real_name": "Cy"}),
        post(20, "", "", subtype="bot_message", username="Tides", attachments=[{"text": "High at six"}]),
    ],
    "D1/2024-03-14.json": [post(0, "U1", "Hi")],
}


@pytest.fixture
def export(tmp_path):
    for name, records in FILES.items():
        path = tmp_path / "export" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(records, indent=4))
    return tmp_path / "export"


def speech(path):
    return {(s.id, s.title): [(m.speaker, m.text) for m in s.messages if m.is_speech] for s in read(path)}


@pytest.mark.parametrize("zipped", [False, True])
def test_channels_threads_and_names(export, zipped):
    assert speech(shutil.make_archive(export, "zip", export) if zipped else export) == {
        ("D1:2024-03-14", "Ana Ruiz, Bo de Wit"): [("Ana Ruiz", "Hi")],
        ("general:2024-03-14", "#general"): [
            ("Ana Ruiz", "@here @Bo de Wit: see #yard & the plan (https://example.org/a), 1 < 2")
        ],
        (f"general:{ts(60)}", "#general, thread"): [
            ("Ana Ruiz", "Who has the key?"),
            ("Bo de Wit", "I do."),
            ("Ana Ruiz", "Found it."),
        ],
        ("yard:2024-03-14", "#yard"): [
            ("Alex (alex.k)", "I live in Oslo."),
            ("Alex (alex.m)", "I live in Bath."),
            ("Cy", "I am a guest."),
            ("Tides", "High at six"),
        ],
    }


def test_one_day_by_itself_loses_no_reply(export):
    assert list(speech(export / "general/2024-04-20.json").values()) == [[("Ana Ruiz", "Found it.")]]


def test_a_damaged_later_day_does_not_make_its_replies_look_deleted(export):
    (export / "general/2024-04-20.json").write_text('[{"type": "message", "ts": "17')
    whole = {each.source.name: each.source.whole for each in sources(export) if hasattr(each, "source")}
    assert not whole[str(export / "general/2024-03-14.json")]
    assert whole[str(export / "yard/2024-03-14.json")]


def test_ids_are_not_stored_for_names_when_the_list_of_people_is_damaged(export):
    (export / "users.json").write_text('[{"id": "U1", "name": ')
    found = list(read(export))
    assert not any(isinstance(each, Session) for each in found)
    assert "users.json is damaged" in found[-1].reason


def test_a_forwarded_message_is_its_authors(load):
    shared = {"is_share": True, "author_name": "Cy", "text": "I live in Lima."}
    [session] = load(
        "day.json", json.dumps([post(0, "U1", "Look", attachments=[shared, {"text": "A link"}])])
    )
    assert [(turn.speaker, turn.text) for turn in session.messages] == [
        ("U1", "Look"),
        ("Cy", "I live in Lima."),
    ]


def test_the_lists_of_names_are_not_called_unknown(export):
    reasons = [found.problem.reason for found in sources(export) if hasattr(found, "problem")]
    assert sum("gives the names" in reason for reason in reasons) == 3
