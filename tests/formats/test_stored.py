"""Notes and chats once they are in a memory."""

import re
import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from kgmem.formats import folders, walking

SAVED = Path(__file__).with_name("read-by-0.1.0")
steps = SimpleNamespace(**runpy.run_path(str(SAVED / "steps.py")))


def _on_disk(path, folder):
    """The files go under the names that 0.1.0 knew, since paths are part of ids and tombstones."""
    return str(path).replace(steps.FOLDER, str(folder))


def test_a_note_is_found_by_its_name_tags_aliases_and_properties(memory, tmp_path):
    notes = {
        "Ilse Varga.md": "---\naliases:\n  - Nene\ntags:\n  - beekeeping\n---\n## Birthday\n3 May\n",
        "Tavi Oren.md": "---\nemployer: Fjordline\ntags: [a\n---\n## Birthday\n9 June\n",
        "garden.md": "# Spring\nOrder more twine.\n",
        "Rua.md": "---\nallergy: sesame\n---\n",
    }
    for name, text in notes.items():
        (tmp_path / name).write_text(text)
    assert memory.ingest(tmp_path).rejected == ()
    for question, words in [
        ("When is Tavi Oren's birthday?", "9 June"),
        ("When is Nene's birthday?", "3 May"),
        ("garden", "twine"),
        ("beekeeping", "Ilse Varga"),
        ("Who works at Fjordline?", "Tavi Oren"),
        ("What is Rua allergic to?", "sesame"),
    ]:
        best = memory.recall(question)[0]
        assert words in f"{best.title} {best.text}"


@pytest.mark.slow
def test_importing_again_into_a_store_of_0_1_0(memory, tmp_path, monkeypatch):
    steps.lay_out(tmp_path)
    source_of = walking.source_of
    monkeypatch.setattr(
        walking, "source_of", lambda path: source_of(path).replace(str(tmp_path), steps.FOLDER)
    )
    monkeypatch.setattr(folders, "Path", lambda path, *more: Path(_on_disk(path, tmp_path), *more))
    memory.restore(SAVED / "export.jsonl")

    report = memory.ingest(tmp_path / "right")
    assert (report.ids, report.removed, report.rejected) == ((), 0, ())

    assert memory.ingest(tmp_path / "wrong").rejected == ()
    said = [message for message in memory.messages() if message.is_speech]
    stored = "\n".join(item.text for item in [*said, *memory.documents()])
    assert Counter(re.findall(r"(?:kept|gone)-\d+", stored)) == {f"kept-{n}": 1 for n in range(1, 30)}
    assert not re.search(r"<|-->|omit|joined|0:0", stored)
    assert "4417" in stored
    assert {message.speaker for message in said} == {None, "Ana", "Ana Ruiz", "Bo", "Bo de Wit", "bo"}

    report = memory.ingest(tmp_path)
    assert (report.ids, report.removed) == ((), 0)
    assert memory.status(check=True).problems == []


@pytest.mark.slow
def test_a_later_export_adds_only_what_is_new_and_not_what_was_forgotten(memory, tmp_path):
    lines = steps.long_chat().splitlines(keepends=True)
    for folder, count in (("january", 103), ("february", 104)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "_chat.txt").write_text("".join(lines[:count]))
    memory.ingest(tmp_path / "january")
    steps.forget_some(memory)
    report = memory.ingest(tmp_path / "february")
    assert (len(report.ids), report.removed, len(memory.messages())) == (1, 0, 103)
