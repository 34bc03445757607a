"""Random conversations that share names, ids and greetings, imported in every form and order."""

import gzip
import io
import random
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import pytest

from tests.support.chats import GREETING, chat_bytes, conversations, exported, saved, zipped

SEEDS = [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 25))]


def random_conversation(dice, number):
    lines = GREETING[: dice.randint(0, 2)] + [f"line {n} of {number}" for n in range(dice.randint(1, 2))]
    lines += dice.choice([[], ["thanks"]])
    columns = {}
    if dice.random() < 0.5:
        columns["id"] = dice.choice([range(9), [str(UUID(int=n)) for n in range(9)]])
    if dice.random() < 0.5:
        columns["at"] = [f"2024-03-01T09:0{minute}" for minute in range(9)]
    return lines, columns


def random_sources(dice, talks, folder):
    """Paths and streams' bytes. A conversation may also come again elsewhere, whole or as it began."""
    files, streams = [], []
    for lines, columns in talks:
        # Random ids are unique in a namespace, so those that share them share a name too.
        is_random = isinstance(columns.get("id"), list)
        name = "chat.json" if is_random else dice.choice(["chat.json", "chat.json", "talk.json"])
        lengths = [len(lines), *dice.choice([[], [len(lines)], [len(lines) - (lines[-1] == "thanks")]])]
        if not is_random and dice.random() < 0.25:
            streams += [chat_bytes(lines, **columns)] * len(lengths)
        else:
            files += [(name, chat_bytes(lines[:length], **columns)) for length in lengths]
    dice.shuffle(files)

    sources = []
    while files:
        size = dice.randint(1, 3)
        members = {f"{n}/{name}": content for n, (name, content) in enumerate(files[:size])}
        files, place = files[size:], folder / str(len(sources))
        form = dice.choice(["files", "folder", "zip", "nested", "piped zip"])
        if form in ("files", "folder"):
            paths = [saved(place / name, content) for name, content in members.items()]
            sources += paths if form == "files" else [place]
        elif form == "zip":
            sources.append(saved(place / "export.zip", zipped(members)))
        elif form == "nested":
            inner = {
                f"{n}.zip": zipped({f"{name}.gz": gzip.compress(members[name])})
                for n, name in enumerate(members)
            }
            sources.append(saved(place / "export.zip", zipped(inner)))
        else:
            sources.append(zipped(members))
    return sources + streams


@pytest.mark.parametrize("seed", SEEDS)
def test_every_turn_is_there_once_and_a_second_import_changes_nothing(plain, tmp_path, seed):
    dice = random.Random(seed)
    talks = [random_conversation(dice, number) for number in range(6)]
    sources = random_sources(dice, talks, tmp_path)

    def import_all(threads):
        dice.shuffle(sources)
        opened = [io.BytesIO(source) if isinstance(source, bytes) else source for source in sources]
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(plain.ingest, opened))

    reports = import_all(threads=1 + 2 * (seed % 2))
    assert conversations(plain) == sorted(lines for lines, _ in talks)
    assert sum(len(report.ids) for report in reports) == sum(len(lines) for lines, _ in talks)
    assert plain.status(check=True).problems == []

    before = exported(plain)
    assert {(report.ids, report.removed, report.rejected) for report in import_all(threads=2)} == {
        ((), 0, ())
    }
    assert exported(plain) == before
