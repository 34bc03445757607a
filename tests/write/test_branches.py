"""Conversations of one name that open alike, as they grow and are forgotten."""

import io
import json
import random
from itertools import count
from uuid import NAMESPACE_DNS, uuid5

import pytest

from tests.support.chats import GREETING, chat_bytes, conversations, notes, saved, zipped

PIN = "My PIN is 4711."
OPENING = [f"Shared line {number}." for number in range(5)]
IDS = {
    "no ids": lambda lines: {},
    "numbered": lambda lines: {"id": range(len(lines))},
    "uuids": lambda lines: {"id": [str(uuid5(NAMESPACE_DNS, line)) for line in lines]},
}


@pytest.fixture(params=["piped", "files"])
def way(request):
    return request.param


@pytest.fixture(params=IDS)
def take(request, way, plain, tmp_path):
    """Imports lines as a stream, or as a chat.json in a new folder each time."""
    folders = count()

    def take(lines):
        chat = chat_bytes(lines, **IDS[request.param](lines))
        if way == "piped":
            return plain.ingest(io.BytesIO(chat))
        return plain.ingest(saved(tmp_path / str(next(folders)) / "chat.json", chat))

    return take


def message_with(memory, text):
    [message] = [message for message in memory.messages() if message.text == text]
    return message


def test_a_branch_goes_on_after_its_sibling_is_forgotten(plain, take):
    take([*OPENING, "cat"])
    take([*OPENING, "dog"])
    plain.forget(session_id=message_with(plain, "cat").session_id)
    assert take([*OPENING, "dog", "woof"]).forgotten == 0
    assert take([*OPENING, "cat", "purr"]).ids == ()
    assert conversations(plain) == [[*OPENING, "dog", "woof"]]


@pytest.mark.parametrize("lost", [0, 1])
def test_a_grown_branch_goes_to_its_own_session_though_a_sibling_was_cut_back(plain, take, lost):
    take([*GREETING, "cat"])
    take([*GREETING, "dog"])
    plain.forget(message_id=message_with(plain, "cat").id)
    for message in plain.messages(message_with(plain, "dog").session_id)[:lost]:
        plain.forget(message_id=message.id)
    take([*GREETING, "dog", "woof"])
    assert conversations(plain) == sorted([GREETING, [*GREETING[lost:], "dog", "woof"]])


def test_a_forgotten_turn_stays_out_when_a_namesake_has_taken_its_session(plain, take):
    take([*GREETING, PIN])
    plain.forget(message_id=message_with(plain, PIN).id)
    take([*GREETING, "dog"])
    assert take([*GREETING, PIN, "Noted."]).forgotten == 1
    assert conversations(plain) == [[*GREETING, "Noted."], [*GREETING, "dog"]]


@pytest.mark.parametrize("forgotten_in", ["cat", "dog"])
def test_a_turn_forgotten_in_any_branch_stays_out_of_a_new_one(plain, take, forgotten_in):
    for pet in ("cat", "dog"):
        take([*GREETING, PIN, pet])
    plain.forget(message_id=plain.messages(message_with(plain, forgotten_in).session_id)[2].id)
    take([*GREETING, PIN, "hen"])
    assert [*GREETING, "hen"] in conversations(plain)


@pytest.mark.parametrize("earlier", [[], ["hen"]], ids=["first", "second"])
@pytest.mark.parametrize("was_stored", [True, False])
def test_a_forgotten_turn_stays_out_once_its_session_is_forgotten_too(plain, take, was_stored, earlier):
    for pet in earlier:
        take([*GREETING, pet])
    take([*GREETING, PIN, "cat", "purr"])
    plain.forget(message_id=message_with(plain, PIN).id)
    if was_stored:
        take([*GREETING, PIN, "dog"])
    plain.forget(session_id=message_with(plain, "cat").session_id)
    take([*GREETING, PIN, "dog", "woof"])
    assert [message.text for message in plain.messages() if message.text not in (*GREETING, "hen")] == [
        "dog",
        "woof",
    ]


def test_a_forgotten_greeting_or_a_line_after_the_parting_is_no_loss_to_a_namesake(plain, tmp_path):
    cat, dog = ([*GREETING, pet, "Noted.", "thanks"] for pet in ("cat", "dog"))
    plain.ingest(saved(tmp_path / "a/chat.json", chat_bytes(cat)))
    for text in (*GREETING, "thanks"):
        plain.forget(message_id=message_with(plain, text).id)
    plain.ingest(saved(tmp_path / "b/chat.json", chat_bytes(dog)))
    assert conversations(plain) == [["cat", "Noted."], dog]


def test_a_section_keeps_its_spare_id_once_the_other_is_forgotten(plain):
    pages = [f"# Bins\n\nFridays.\n\n# Keys\n\nUnder the {place}.\n".encode() for place in ("fern", "mat")]
    for page in pages:
        plain.ingest(io.BytesIO(page))
    [fern] = [document for document in plain.documents() if "fern" in document.text]
    plain.forget(document_id=fern.id)
    for page in pages:
        assert plain.ingest(io.BytesIO(page)).ids == ()
    assert notes(plain) == ["Fridays.", "Under the mat."]


@pytest.mark.parametrize("older_first", [True, False])
def test_the_export_with_the_latest_turn_gives_the_title(plain, older_first):
    def piped(title, last, minute):
        times = [f"2024-03-01T09:0{each}" for each in (0, 1, minute)]
        messages = json.loads(chat_bytes(["Help me to choose a pet.", "Which?", last], at=times))
        plain.ingest(io.BytesIO(zipped({"chat.json": json.dumps({"title": title, "messages": messages})})))
        return [session.title for session in plain.sessions()]

    if older_first:
        assert piped("New chat", "cat", 2) == ["New chat"]
    assert piped("Dogs", "dog", 5) == ["Dogs"]
    assert piped("New chat", "cat", 2) == ["Dogs"]
    assert piped("Rex", "dog", 5) == ["Rex"]


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 8))])
def test_branches_lose_and_double_nothing_and_what_is_forgotten_stays_out(plain, take, seed):
    dice = random.Random(seed)
    opening = OPENING[: dice.randint(2, 5)]
    branches = [[f"{pet} 0"] for pet in ("cat", "dog", "hen")]
    given, gone = set(), set()
    for _ in range(12):
        own = dice.choice(branches)
        if given > gone and dice.random() < 0.3:
            text = dice.choice(sorted(given - gone))
            plain.forget(message_id=message_with(plain, text).id)
            gone.add(text)
        else:
            if dice.random() < 0.5:
                own.append(f"{own[0][:3]} {len(own)}")
            take([*opening, *own])
            given.update(own)
        held = [message.text for message in plain.messages() if message.text not in opening]
        assert sorted(held) == sorted(given - gone)
    assert plain.status(check=True).problems == []
