"""Restoring and forgetting everything, beside other writes and after an interruption."""

import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import pytest

from kgmem import Claim, ConflictError, Extraction, Memory, Message, Session
from kgmem.lifecycle import restore
from kgmem.write import append, preparing
from tests.lifecycle.test_export import empty_beside, exported
from tests.support import servers
from tests.support.processes import eventually

WAITERS = """
SHOW TRANSACTIONS YIELD status, parameters WHERE status STARTS WITH 'Blocked' AND parameters.ns = $ns RETURN 1
"""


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


@contextmanager
def deleting_the_node_under_a_waiter(server, cypher, namespace):
    """As the end of forgetting everything does, but it commits only once another call waits for it."""
    with servers.connect(server) as driver, driver.session() as session, ThreadPoolExecutor(1) as pool:
        deleting = session.begin_transaction()
        deleting.run("MATCH (n:KgmemNamespace {namespace: $ns}) DELETE n", ns=namespace).consume()

        def commit():
            with deleting:
                eventually(lambda: cypher(WAITERS, ns=namespace))

        committed = pool.submit(commit)
        yield
        committed.result()


def test_an_export_waits_out_the_deletion_of_its_namespace(memory, server, cypher):
    nothing = exported(memory)
    memory.configure(user_name="Ana")
    with deleting_the_node_under_a_waiter(server, cypher, memory.namespace):
        assert exported(memory) == nothing


def test_an_add_waits_out_the_deletion_of_its_namespace(memory, server, cypher):
    memory.configure(user_name="Ana")
    with deleting_the_node_under_a_waiter(server, cypher, memory.namespace):
        memory.add("I live in Ghent.", session_id="s")
    assert [(fact.subject, fact.value) for fact in memory.facts()] == [("user", "Ghent")]
    assert memory.status(check=True).problems == []


class Renaming:
    """An extractor during whose work another client renames the user."""

    name = "renaming"

    def __init__(self, memory):
        self._memory = memory

    def extract(self, excerpt, /):
        self._memory.configure(user_name="Ana")
        sources = [excerpt.messages[0].id]
        claim = Claim(subject=excerpt.user_name, predicate="lives_in", value="Ghent", sources=sources)
        return Extraction(claims=[claim, replace(claim, subject="Ben")])


class QuickRenaming(Renaming):
    def claims_in(self, excerpts):
        return list(self.extract(*excerpts).claims)


@pytest.mark.parametrize("extractor", [Renaming, QuickRenaming])
@pytest.mark.parametrize(
    "write",
    [
        lambda memory, text: memory.add(text, session_id="s"),
        lambda memory, text: memory.ingest(Session(id="s", messages=[text])),
    ],
)
def test_facts_follow_a_user_who_is_renamed_while_they_are_read(memory, server, extractor, write):
    with Memory(memory.namespace, **server, extractor=extractor(memory)) as client:
        write(client, "Ben and I live in Ghent.")
    assert sorted(fact.subject for fact in memory.facts()) == ["Ana", "Ben"]


def test_a_retraction_outlives_reading_again_after_a_rename_during_the_first_reading(memory, server):
    memory.configure(user_name="Cleo")
    with Memory(memory.namespace, **server, extractor=QuickRenaming(memory)) as client:
        client.add(Message(text="I live in Ghent.", speaker="Cleo"), session_id="s")
    for fact in memory.facts():
        memory.retract(fact.id, reason="Wrong.")
    memory.extract(redo=True)
    assert memory.facts() == []
