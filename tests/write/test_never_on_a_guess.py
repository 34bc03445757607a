"""An import removes text only when the same source was read whole and no longer has it."""

import gzip
import io
import json
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import neo4j
import pytest

from kgmem import InvalidInputError, Message, Session
from kgmem.store import items
from tests.support.chats import GREETING, chat_bytes, conversations, exported, notes, saved, zipped

ANA, BO = [*GREETING, "My cat is Mo."], [*GREETING, "My dog is Rex."]


def assert_settled(memory, *sources):
    before = exported(memory)
    for source in sources:
        report = memory.ingest(io.BytesIO(source) if isinstance(source, bytes) else source)
        assert (report.ids, report.removed) == ((), 0)
    assert exported(memory) == before


def test_files_of_one_name_in_a_zip_are_kept_apart_and_a_dry_run_says_so(plain, tmp_path):
    inner = zipped({"chat.json": chat_bytes(["one", "two"])})
    members = {"ana/chat.json": chat_bytes(ANA), "bo/chat.json": chat_bytes(BO), "cy.zip": inner}
    path = saved(tmp_path / "all.zip", zipped(members | {"copy/chat.json": chat_bytes(BO)}))
    dry = plain.ingest(path, dry_run=True)
    report = plain.ingest(path)
    assert conversations(plain) == [ANA, BO, ["one", "two"]]
    assert (dry.ids, dry.sessions, dry.skipped) == (report.ids, 3, 3)
    assert f"{path}/cy.zip/chat.json" in [session.source for session in plain.sessions()]
    assert_settled(plain, path)


def test_streams_that_open_alike_are_both_kept_and_a_grown_one_goes_on(plain):
    grown = [*BO, "Good dog."]
    pages = [f"# Bins\n\nFridays.\n\n# Keys\n\nUnder the {place}.\n".encode() for place in ("fern", "mat")]
    streams = [chat_bytes(ANA), chat_bytes(BO), chat_bytes(grown), *pages]
    for stream in streams:
        assert plain.ingest(io.BytesIO(stream)).removed == 0
    assert conversations(plain) == [ANA, grown]
    assert notes(plain) == ["Fridays.", "Under the fern.", "Under the mat."]
    assert_settled(plain, *streams)


def test_an_older_stream_does_not_retitle_a_session_but_a_renamed_one_does(plain):
    def piped(title, lines):
        chat = {"title": title, "messages": json.loads(chat_bytes(lines))}
        plain.ingest(io.BytesIO(zipped({"chat.json": json.dumps(chat)})))
        return [session.title for session in plain.sessions()]

    assert piped("Cats", ANA) == ["Cats"]
    assert piped("New chat", GREETING) == ["Cats"]
    assert piped("Mo", ANA) == ["Mo"]


def test_prune_removes_only_the_documents_of_files_known_to_be_gone(plain, tmp_path, monkeypatch):
    for name in ("gone.md", ".github/hidden.md", "guide.rst", "NOTES", "locked/note.md"):
        plain.ingest(saved(tmp_path / name, f"In {name}."))
    packed = saved(tmp_path / ".old/notes.zip", zipped({"a.md": "In a hidden zip."}))
    plain.ingest(packed)
    plain.ingest(saved(tmp_path / "new.zip", zipped({"a.md": "Stays.", "b.md": "Leaves."})))
    saved(tmp_path / "new.zip", zipped({"a.md": "Stays."}))
    (tmp_path / "gone.md").unlink()
    scandir = os.scandir

    def refusing(path):  # permissions do not bind root
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", path)
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    dry, report = [plain.ingest(tmp_path, prune=True, dry_run=dry_run) for dry_run in (True, False)]
    assert len(notes(plain)) == 6
    assert dry.removals == report.removals
    assert sorted((removal.source, removal.text) for removal in report.removals) == [
        (f"{tmp_path}/gone.md", "In gone.md."),
        (f"{tmp_path}/new.zip/b.md", "Leaves."),
    ]


@pytest.mark.parametrize("conversation", [None, "log"])
def test_a_damaged_row_removes_and_replaces_nothing(plain, tmp_path, conversation):
    table = "id,speaker,date,text\n1,Ana,2024-03-01,One\n2,Ana,2024-03-02,Two\n3,Ana,2024-03-03,Three\n"
    path = saved(tmp_path / "log.csv", table)
    plain.ingest(path, conversation=conversation)
    saved(path, table.replace("03-02", "13-45").replace("Three", "3"))
    report = plain.ingest(path, conversation=conversation)
    assert (report.removed, len(report.rejected)) == (0, 1)
    assert conversations(plain) == [["One", "Two", "Three", "3"]]

    saved(path, table.replace("Three", "3"))
    plain.ingest(path, conversation=conversation)
    assert conversations(plain) == [["One", "Two", "3"]]


def test_a_log_that_is_cut_inside_a_line_removes_nothing(plain, tmp_path):
    lines = "".join(json.dumps({"role": "user", "content": text}) + "\n" for text in ("one", "two", "three"))
    plain.ingest(path := saved(tmp_path / "log.jsonl", lines))
    report = plain.ingest(saved(path, lines[:45]))
    assert (report.removed, report.rejected, conversations(plain)) == (0, (), [["one", "two", "three"]])


def test_a_rotated_log_that_numbers_its_rows_overwrites_nothing(plain, tmp_path):
    for day, text in (("01", "March"), ("02", "April")):
        table = f"id,speaker,time,text\n1,Ana,2024-03-{day} 09:00,Morning\n2,Ana,2024-03-{day} 09:01,{text}\n"
        plain.ingest(path := saved(tmp_path / "today.csv", table))
    assert conversations(plain) == [["Morning", "March", "Morning", "April"]]
    assert_settled(plain, path)


def test_times_that_were_put_right_are_an_edit(plain, tmp_path):
    for hour in (9, 11):
        plain.ingest(saved(tmp_path / "a.json", chat_bytes(ANA, at=[f"2024-03-01T{hour:02}:00"] * 3)))
    assert [message.at.hour for message in plain.messages()] == [11] * 3


def test_a_greeting_at_the_same_instant_under_the_same_ids_proves_nothing(plain, tmp_path):
    columns = {"id": "123", "at": [f"2024-03-01T09:0{minute}" for minute in range(3)]}
    for name, lines in (("ana", ANA), ("bo", BO)):
        saved(tmp_path / name / "chat.json", chat_bytes(lines, **columns))
    plain.ingest(tmp_path)
    assert conversations(plain) == [ANA, BO]


def test_every_branch_of_one_opening_keeps_its_own_copy_of_it(plain, tmp_path):
    branches = [[*GREETING, f"My {pet} is Mo."] for pet in ("cat", "dog", "hen", "owl")]
    paths = []
    for number, lines in enumerate(branches, 2):
        ids = [str(UUID(int=n)) for n in (0, 1, number)]
        paths.append(saved(tmp_path / f"{number}/chat.json", chat_bytes(lines, id=ids)))
        plain.ingest(paths[-1])
    assert conversations(plain) == branches
    assert plain.status(check=True).problems == []
    assert_settled(plain, *paths)

    [hens] = [message.session_id for message in plain.messages() if "hen" in message.text]
    plain.forget(message_id=plain.messages(hens)[0].id)
    assert_settled(plain, *paths)
    assert conversations(plain) == [branches[2][1:], branches[0], branches[1], branches[3]]


def test_a_later_export_that_starts_midway_adds_to_its_session(plain, tmp_path):
    times = [f"2024-03-01T09:0{minute}" for minute in range(4)]
    rows = [f"Ana,{time},{text}\n" for time, text in zip(times, "abcd", strict=True)]
    paths = [
        saved(tmp_path / month / "chat.csv", "speaker,time,text\n" + "".join(own))
        for month, own in (("march", rows[:3]), ("april", rows[2:]))
    ]
    for path in paths:
        plain.ingest(path)
    assert conversations(plain) == [list("abcd")]
    assert_settled(plain, *paths)


def test_what_a_copy_also_holds_outlives_an_edit_of_the_original(plain, tmp_path):
    original, copy = tmp_path / "a/chat.json", tmp_path / "b/chat.json"
    plain.ingest(saved(original, chat_bytes(GREETING)))
    plain.ingest(saved(copy, chat_bytes(ANA)))
    assert plain.ingest(saved(original, chat_bytes(["hi", "Yes?"]))).removed == 0
    assert conversations(plain) == [ANA, ["hi", "Yes?"]]
    assert_settled(plain, original, copy)


def test_an_interrupted_import_of_another_file_at_the_same_path_is_no_edit(plain, tmp_path):
    def chats(*ids):
        return json.dumps([{"id": id, "messages": [{"role": "user", "content": id}]} for id in ids])

    def interrupt(*_):
        raise KeyboardInterrupt

    plain.ingest(path := saved(tmp_path / "chats.json", chats("a", "b")))
    with pytest.raises(KeyboardInterrupt):
        plain.ingest(saved(path, chats("c")), progress=interrupt)
    assert plain.ingest(path).removed == 0
    assert conversations(plain) == [["a"], ["b"], ["c"]]


def test_a_forgotten_conversation_stays_out_and_one_with_its_greeting_does_not(plain, tmp_path):
    plain.ingest(ana := saved(tmp_path / "ana/chat.json", chat_bytes(ANA)))
    plain.forget(session_id="chat")
    plain.ingest(saved(tmp_path / "bo/chat.json", chat_bytes(BO)))
    plain.ingest(saved(tmp_path / "copy/chat.json", chat_bytes([*ANA, "Nice."])))
    assert plain.ingest(saved(ana, chat_bytes([*ANA, "Purr."]))).forgotten == 4
    assert conversations(plain) == [BO]

    plain.forget(session_id=plain.sessions()[0].id)
    assert plain.ingest(tmp_path).ids == ()


def test_files_of_one_name_imported_at_once_are_two_sessions(plain, tmp_path):
    talks = [[*GREETING, f"I am caller {number}."] for number in range(4)]
    start = threading.Barrier(len(talks))

    def take(number):
        path = saved(tmp_path / str(number) / "chat.json", chat_bytes(talks[number]))
        start.wait()
        plain.ingest(path)

    with ThreadPoolExecutor(len(talks)) as threads:
        list(threads.map(take, range(len(talks))))
    assert conversations(plain) == talks


def test_the_agents_sdk_placeholder_is_no_id_and_a_reused_id_is_reported(plain):
    for text in ("one", "two"):
        plain.add({"role": "assistant", "id": "__fake_id__", "content": text}, session_id="s")
    turns = [{"role": "user", "id": "m", "content": text} for text in ("three", "four")]
    for report in (plain.add(turns, session_id="s"), plain.add(turns[1], session_id="s")):
        assert report.skipped == 1
        assert ["other text" in problem.reason for problem in report.rejected] == [True]
    assert plain.add(turns[0], session_id="s").rejected == ()
    plain.ingest(Session(id="t", messages=[Message(id="__fake_id__", text=text) for text in "xy"]))
    assert conversations(plain) == [["one", "two", "three"], ["x", "y"]]


@pytest.mark.parametrize("write", ["add", "ingest"])
def test_a_batch_counts_the_tool_calls_that_it_carries(plain, monkeypatch, write):
    sizes, run = [], neo4j.Transaction.run

    def spy(self, text, parameters=None):
        sizes.append(len(repr(parameters)))
        return run(self, text, parameters)

    monkeypatch.setattr(neo4j.Transaction, "run", spy)
    call = {"type": "function", "function": {"name": "write", "arguments": "x" * 1_000_000}}
    turns = [Message(id=str(n), role="assistant", text="", tool_calls=[call]) for n in range(12)]
    if write == "add":
        plain.add(turns, session_id="s")
    else:
        plain.ingest(Session(id="s", messages=turns), mask_secrets=False)
    assert 1_000_000 < max(sizes) < 9_000_000
    assert [(session.message_count, session.complete) for session in plain.sessions()] == [(12, True)]


def test_the_limit_on_unpacking_covers_the_whole_archive(plain, tmp_path):
    member = gzip.compress(b" " * 8_000_000)
    members = {"a.md": "First."} | {f"{number}.txt.gz": member for number in range(12)}
    with pytest.raises(InvalidInputError, match="500 times"):
        plain.ingest(saved(tmp_path / "many.zip", zipped(members)))
    assert notes(plain) == []


def test_paths_that_cannot_be_followed_are_explained(plain, tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    for path in (loop, tmp_path / ("x" * 300)):
        with pytest.raises(InvalidInputError, match=r"symbolic links|too long"):
            plain.ingest(path, prune=True)
    saved(tmp_path / "notes/own.md", "Here.")
    (link := tmp_path / "notes/linked").symlink_to(saved(tmp_path / "far/away.md", "There.").parent)
    report = plain.ingest(tmp_path / "notes")
    assert ([problem.place for problem in report.passed_over], report.rejected) == ([str(link)], ())


def test_paths_that_differ_only_in_bytes_that_are_not_text_are_two_sources(plain, tmp_path):
    for name, lines in ((b"\xe9", ANA), (b"\xe8", BO)):
        saved(tmp_path / os.fsdecode(name) / "chat.json", chat_bytes(lines))
    plain.ingest(tmp_path)
    assert conversations(plain) == [ANA, BO]


@pytest.mark.parametrize("from_file", [False, True])
def test_a_write_that_is_half_seen_is_no_conflict(plain, tmp_path, monkeypatch, from_file):
    """Another client stores the session after this one looked for it, and before it looks for its ids."""
    source = Session(id="chat", messages=[Message(text="Hello.")])
    if from_file:
        source = saved(tmp_path / "chat.json", chat_bytes(["Hello."]))
    look_up = items.lookup

    def after_another_client(*arguments):
        monkeypatch.undo()
        plain.ingest(source)
        return look_up(*arguments)

    monkeypatch.setattr(items, "lookup", after_another_client)
    report = plain.ingest(source)
    assert (report.ids, report.skipped, report.rejected) == ((), 1, ())
    assert conversations(plain) == [["Hello."]]
