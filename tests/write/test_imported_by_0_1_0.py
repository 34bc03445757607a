"""Importing again what release 0.1.0 read correctly adds and removes nothing, whatever the readers now do."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from kgmem.formats import walking
from tests.support.chats import conversations, notes

SAVED = Path(__file__).with_name("imported-by-0.1.0")
steps = SimpleNamespace(**runpy.run_path(str(SAVED / "steps.py")))


@pytest.fixture
def folder(plain, tmp_path, monkeypatch):
    """The same files under the same names, since paths are part of ids and tombstones."""
    steps.lay_out(tmp_path)
    source_of = walking.source_of
    monkeypatch.setattr(
        walking, "source_of", lambda path: source_of(path).replace(str(tmp_path), steps.FOLDER)
    )
    plain.restore(SAVED / "export.jsonl")
    return tmp_path


def test_nothing_is_added_or_removed_and_nothing_forgotten_returns(plain, folder):
    before = plain.messages(), notes(plain)
    assert len(before[0]) > 40
    for _ in range(2):
        for report in steps.import_all(plain, folder):
            assert (report.ids, report.removed, report.rejected) == ((), 0, ())
    assert (plain.messages(), notes(plain)) == before
    assert plain.status(check=True).problems == []


def test_forgotten_sessions_stay_out_once_grown_and_a_namesake_is_stored(plain, folder):
    before = conversations(plain)
    for name in ("cy/chat.json", "secret.json"):
        (folder / name).write_text(steps.chat(*steps.CHATS[name], "More."))
    (folder / "ana/secret.json").write_text(
        steps.chat("Where is the cat?", "Behind the painting in the hall.")
    )
    plain.ingest(folder)
    assert conversations(plain) == sorted([*before, ["Where is the cat?"]])
