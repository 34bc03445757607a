"""Knowing forgotten turns by their words must keep out nothing else."""

import random
from datetime import UTC, datetime, timedelta

import pytest

from kgmem.formats import first_release
from tests.support.chats import saved

START = datetime(2024, 3, 14, 9, tzinfo=UTC)


def whatsapp(texts):
    """The first hundred are on one morning, and the rest days apart."""
    lines = []
    for number, text in enumerate(texts):
        at = START + timedelta(days=4 * max(number - 99, 0), minutes=number)
        lines.append(f"{at:%d/%m/%Y, %H:%M} - {('Ana', 'Bo')[number % 2]}: {text}\n")
    return "".join(lines)


@pytest.mark.parametrize("seed", range(2))
def test_only_the_forgotten_turns_stay_out_of_a_chat_that_grows(plain, tmp_path, seed):
    dice = random.Random(seed)
    texts = [
        " ".join(dice.choices(["ok", "see", "you", "at", "five"], k=dice.randint(1, 4))) for _ in range(16)
    ]
    plain.ingest(saved(tmp_path / "chat.txt", whatsapp(texts[:8])))
    gone = dice.sample(range(8), 2)
    stored = plain.messages()
    for place in gone:
        plain.forget(message_id=stored[place].id)
    report = plain.ingest(saved(tmp_path / "chat.txt", whatsapp(texts)))
    assert (report.forgotten, report.removed) == (2, 0)
    assert [turn.text for turn in plain.messages()] == [t for n, t in enumerate(texts) if n not in gone]


@pytest.mark.slow
def test_forgetting_one_session_of_a_long_chat_does_not_end_the_chat(plain, tmp_path):
    texts = [f"line {number}" for number in range(103)]
    plain.ingest(saved(tmp_path / "chat.txt", whatsapp(texts[:102])))
    plain.forget(session_id="chat")
    plain.ingest(saved(tmp_path / "chat.txt", whatsapp(texts)))
    assert [turn.text for turn in plain.messages()] == texts[100:]


def test_a_chat_is_read_the_former_way_only_where_release_0_1_0_wrote(plain, tmp_path, monkeypatch):
    """That reading holds the whole chat in memory."""
    chat = saved(tmp_path / "chat.txt", whatsapp(["one", "two", "three"]))
    plain.forget(message_id=plain.ingest(chat).ids[0])
    plain.export(tmp_path / "export.jsonl")
    plain.forget(everything=True)
    plain.restore(tmp_path / "export.jsonl")
    monkeypatch.delattr(first_release, "read")
    assert len(plain.ingest(saved(chat, whatsapp(["one", "two", "three", "four"]))).ids) == 1
    assert [turn.text for turn in plain.messages()] == ["two", "three", "four"]
