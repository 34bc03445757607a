"""Importing again what release 0.1.0 misread corrects it, doubles nothing and brings nothing back."""

import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from kgmem.formats import walking
from tests.support.chats import exported, notes, saved

SAVED = Path(__file__).with_name("misread-by-0.1.0")
steps = SimpleNamespace(**runpy.run_path(str(SAVED / "steps.py")))

CORRECTED = [
    [("Ana", "I live in Oslo."), ("Bo", "ok"), ("Ana", "ok")],
    [("user", "Which tide suits?"), ("assistant", "The morning one.")],
    [("Cy", "See you at the slip.")],
    [("user", "I work at Fjordline. See redis://app:[secret]@cache.example"), ("assistant", "Noted.")],
    [("Fay", "I live in Ghent."), ("Gus", "I am allergic to sesame."), ("Gus", "I work at Tidewater.")],
    [("Fay", "The crane comes on Monday.")],
    [("Gus", "Anodes are ordered.")],
    [("user", "Name my pet."), ("assistant", "What kind is it?"), ("user", "I have a tortoise.")],
    [("user", "hi"), ("assistant", "Hello!"), ("user", "My cat is Mo.")],
    [("user", "hi"), ("assistant", "Hello!"), ("user", "My dog is Rex.")],
]

pytestmark = pytest.mark.slow


@pytest.fixture
def folder(memory, tmp_path, monkeypatch):
    """The same files under the same names, since paths are part of ids and tombstones."""
    steps.lay_out(tmp_path)
    source_of = walking.source_of
    monkeypatch.setattr(
        walking, "source_of", lambda path: source_of(path).replace(str(tmp_path), steps.FOLDER)
    )
    memory.restore(SAVED / "export.jsonl")
    return tmp_path


def said(memory):
    sessions = [memory.messages(session.id) for session in memory.sessions()]
    return sorted([(turn.speaker or turn.role, turn.text) for turn in turns] for turns in sessions)


def test_it_is_corrected_once_and_what_people_decided_holds(memory, folder):
    before = exported(memory)
    planned = memory.ingest(folder, dry_run=True)
    assert exported(memory) == before

    report = memory.ingest(folder)
    assert report.rejected == ()
    assert (set(planned.ids), set(planned.removals)) == (set(report.ids), set(report.removals))
    assert said(memory) == sorted(CORRECTED)
    assert notes(memory) == [
        "Plumber: Dan fixed the boiler\nBins: go out on Friday",
        "postgres://app:[secret]@db.example/shop",
    ]
    assert f"{memory.messages('dotted')[0].at:%H:%M}" == "18:45"

    beliefs = {(fact.subject, fact.value) for fact in memory.facts()}
    # It was retracted that the user lives in Oslo, which says nothing of Ana.
    assert {("Ana", "Oslo"), ("Gus", "Tidewater")} <= beliefs
    assert not [value for _, value in beliefs if any(word in value for word in ("Ghent", "sesame", "parrot"))]
    assert ("user", "Fjordline") not in beliefs

    after = exported(memory)
    again = memory.ingest(folder)
    assert (again.ids, again.removed) == ((), 0)
    assert exported(memory) == after
    assert memory.status(check=True).problems == []


def test_a_file_that_has_grown_gives_only_its_news(memory, folder):
    for name, row in [("sent-by.csv", "Bo,A new pin is 5528"), ("diary.csv", "Eve,The fine is paid.")]:
        with (folder / name).open("a") as table:
            table.write(f"2024-03-20 11:11,{row}\n")
        memory.ingest(folder / name)
    assert [turn.text for turn in memory.messages("sent-by")][2:] == ["ok", "A new pin is 5528"]
    assert "diary" not in [session.id for session in memory.sessions()]


def test_another_file_at_the_same_path_removes_nothing(memory, folder):
    (folder / "house.txt").write_text("# Garden\n\nThe roses need pruning.\n")
    (folder / "dotted.csv").write_text("date,time,speaker,text\n2024-04-01,9.15,Cy,Launching today.\n")
    for name in ("house.txt", "dotted.csv"):
        report = memory.ingest(folder / name)
        assert (len(report.ids), report.removed) == (1, 0)


def test_a_later_export_at_another_path_corrects_a_long_chat(memory, tmp_path):
    saved_chats = Path(__file__).parents[1] / "formats/read-by-0.1.0"
    chat = runpy.run_path(str(saved_chats / "steps.py"))["long_chat"]()
    memory.restore(saved_chats / "export.jsonl")
    before = Counter(turn.text for turn in memory.messages())
    later = saved(tmp_path / "long (1).txt", chat + "14/03/2024, 10:00 - Ana: I am back.\n")
    assert memory.ingest(later).removed == 3  # from the one session that 0.1.0 made
    assert Counter(turn.text for turn in memory.messages()) == before + Counter(["I am back."])
    assert memory.ingest(saved(tmp_path / "long.txt", chat)).ids == ()
