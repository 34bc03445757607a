"""Restoring and forgetting everything, beside other writes and after an interruption."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgmem import ConflictError, Session
from kgmem.lifecycle import restore
from kgmem.write import append, preparing
from tests.lifecycle.test_export import empty_beside, exported


def interrupt(*_):
    raise KeyboardInterrupt


@pytest.fixture(scope="module")
def export(shared_client):
    memory = empty_beside(shared_client)
    memory.ingest([Session(id=id, at="2024-01-01", messages=["I live in Porto.", "b", "c"]) for id in "st"])
    return exported(memory)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(restore, "BATCH_ITEMS", 0)
    monkeypatch.setattr(restore, "MAX_BATCH_MESSAGES", 1)
    monkeypatch.setattr("kgmem.writer.NODES_A_BATCH", 4)


def test_an_unfinished_restore_refuses_other_writes_and_resumes(memory, export, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        memory.restore(io.BytesIO(export), progress=interrupt)
    for write in (
        lambda: memory.add("More.", session_id="s"),
        lambda: memory.forget(session_id="t"),
        lambda: memory.forget(before="2020-01-01"),
        lambda: memory.assert_fact("Ana", "desk", 3),
    ):
        with pytest.raises(ConflictError, match=r"A restore into .* was interrupted"):
            write()
    (backup := tmp_path / "backup.jsonl").write_bytes(export)
    with pytest.raises(ConflictError, match="partly restored"):
        memory.export(backup)
    memory.restore(backup)
    assert exported(memory) == export


def test_forgetting_everything_abandons_a_running_restore(memory, export):
    with pytest.raises(ConflictError, match="abandoned"):
        memory.restore(io.BytesIO(export), progress=lambda *_: memory.forget(everything=True))
    assert memory.namespace not in memory.namespaces()


@pytest.mark.parametrize("then", [lambda memory: memory.add("Hello.", session_id="s"), exported])
def test_what_an_interrupted_forgetting_left_never_returns(memory, export, then):
    memory.restore(io.BytesIO(export))
    with pytest.raises(KeyboardInterrupt):
        memory.forget(everything=True, progress=interrupt)
    then(memory)
    memory.add("I live in Ghent.", session_id="s")
    assert b"Porto" not in exported(memory)
    assert memory.status(check=True).problems == []


def test_forgetting_everything_ends_while_three_threads_add(memory, export):
    memory.restore(io.BytesIO(export))
    begun, ended = threading.Event(), threading.Event()

    def keep_adding(session_id):
        later = []
        while not (ended.is_set() and later):
            is_later = begun.is_set()
            ids = memory.add(["one", "two"], session_id=session_id).ids
            later += ids if is_later else ()
        return later

    with ThreadPoolExecutor(3) as pool:
        writers = [pool.submit(keep_adding, id) for id in "sxy"]
        try:
            memory.forget(everything=True, progress=lambda *_: begun.set())
        finally:
            begun.set()
            ended.set()
    assert {id for writer in writers for id in writer.result()} <= {m.id for m in memory.messages()}
    assert all(session.message_count % 2 == 0 for session in memory.sessions())
    assert b"Porto" not in exported(memory)
    assert memory.status(check=True).problems == []


def test_an_add_in_several_commits_is_not_acknowledged_when_its_first_was_erased(memory, monkeypatch):
    def prepare(writer, batch, *rest):
        if batch[0].text == "two":
            memory.forget(everything=True)
        return preparing.prepare(writer, batch, *rest)

    monkeypatch.setattr(preparing, "MAX_BATCH_MESSAGES", 1)
    monkeypatch.setattr(append, "prepare", prepare)
    with pytest.raises(ConflictError, match="forgotten during this write"):
        memory.add(["one", "two"], session_id="s")
    assert memory.messages() == []
