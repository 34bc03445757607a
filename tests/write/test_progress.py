"""An import says how much there is in all, so that the time left can be shown."""

import json
import zipfile

import pytest

from kgmem import Document, Session
from kgmem.interfaces.cli import terminal
from kgmem.write.sync import importing


def chat(number):
    return json.dumps([{"role": "user", "content": f"Line {line} of chat {number}."} for line in range(3)])


def progress_of(memory, source, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_ITEMS", 3)
    told = []
    memory.ingest(source, dry_run=True, progress=lambda what, done, total: told.append((done, total)))
    return told


@pytest.mark.parametrize("packed", [False, True])
def test_the_total_counts_files_that_are_not_yet_read(memory, tmp_path, monkeypatch, packed):
    source = tmp_path
    if packed:
        source = tmp_path / "chats.zip"
        with zipfile.ZipFile(source, "w") as archive:
            for number in range(8):
                archive.writestr(f"{number}.json", chat(number))
    else:
        for number in range(8):
            (tmp_path / f"{number}.json").write_text(chat(number))
    assert progress_of(memory, source, monkeypatch) == [(done, 24) for done in range(3, 25, 3)]


def test_a_list_has_a_total_and_a_generator_none(memory, monkeypatch):
    records = [Session(id="s", messages=["One.", "Two.", "Three."]), Document(id="d", text="Four.")]
    assert progress_of(memory, records, monkeypatch) == [(3, 4), (4, 4)]
    assert progress_of(memory, iter(records), monkeypatch) == [(3, None), (4, None)]


def test_the_command_tells_the_time_left(monkeypatch, capsys):
    monkeypatch.setattr(terminal, "LOG_SECONDS", 0)
    with terminal.progress() as advance:
        advance("Ingesting", 1, 3)
        advance("Ingesting", 2, 3)
    assert capsys.readouterr().err.splitlines() == [
        "Ingesting: 1 of 3",
        "Ingesting: 2 of 3, about 1 second left",
    ]
    assert list(map(terminal.time_left, (600, 9000))) == ["about 10 minutes left", "about 2.5 hours left"]
