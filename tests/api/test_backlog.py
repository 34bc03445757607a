"""Extraction in the background. Workers read every namespace's backlog, so they need a blank server."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.testclient import TestClient

from kgmem import Claim, Extraction
from kgmem.interfaces.api.app import create_app
from kgmem.service import backlog
from kgmem.service.client import ServiceMemory
from kgmem.store import service as store
from tests.api.support import Caller, environment_for, serving
from tests.support.llm_server import LLMServer, Scripted
from tests.support.processes import eventually


class Held:
    """An extractor that fails once, and then answers only when it is let go."""

    def __init__(self):
        self.calls, self.let_go = 0, threading.Event()

    def extract(self, excerpt):
        self.calls += 1
        if self.calls == 1:
            raise RuntimeError(f"cannot read {excerpt.messages[0].text}")
        self.let_go.wait()
        sources = (excerpt.messages[0].id,)
        return Extraction(
            claims=[Claim(subject="user", predicate="lives_in", value="Porto", sources=sources)]
        )


def test_of_many_claims_at_once_only_one_holds(memory):
    memory.add({"role": "tool", "content": "x"}, session_id="chat")
    database = memory._backend.database
    claims = [store.Claim(memory.namespace, "chat", str(number)) for number in range(6)]
    with ThreadPoolExecutor(len(claims)) as threads:
        for _ in range(5):
            outcomes = list(threads.map(lambda claim: store.claim(database, claim, 600), claims))
            assert outcomes.count(None) == len(claims) - 1
            store.release(database, claims[outcomes.index(0)])


def test_one_worker_reads_a_session_after_the_reply_and_tries_again(blank_server, monkeypatch, caplog):
    for name, seconds in {"CLAIM_SECONDS": 6, "POLL_SECONDS": 0.2, "FIRST_PAUSE_SECONDS": 0.1}.items():
        monkeypatch.setattr(backlog, name, seconds)
    held = Held()
    first, second = (ServiceMemory(extractor=held, **blank_server) for _ in range(2))
    with TestClient(create_app(first, rate=1_000)) as http, TestClient(create_app(second, rate=1_000)):
        ana = Caller(http, first.keys.create("ana", "write")[0], "ana")
        report = ana.add("I live in Porto.")
        assert (report["pending"], report["errors"]) == (1, [])
        eventually(lambda: held.calls == 2)
        held.let_go.wait(backlog.CLAIM_SECONDS + 1)  # a claim that was not renewed would lapse
        assert ana.get("facts")["facts"] == []
        held.let_go.set()
        assert eventually(lambda: ana.get("facts")["facts"])[0]["value"] == "Porto"
        assert ana.get("status")["pending"]["extraction"] == 0
    assert held.calls == 2
    assert "extract failed" in caplog.text
    assert "Porto" not in str([vars(record) for record in caplog.records])


@pytest.mark.long
def test_extraction_outlasts_a_killed_server(blank_server, tmp_path):
    with ServiceMemory(**blank_server) as memory:
        key, _ = memory.keys.create("ana", "write")
    with LLMServer([Scripted(hang=True), "ASSERT t1 | user | lives_in | Porto\nSUMMARY Porto."]) as llm:
        options = environment_for(blank_server) | llm.env, tmp_path / "log", "--extractor", "llm"
        with serving(*options) as served:
            assert Caller(served.http, key, "ana").add("I live in Porto.")["pending"] == 1
            eventually(lambda: llm.requests)
            served.process.kill()
        with serving(*options) as served:
            ana = Caller(served.http, key, "ana")
            assert eventually(lambda: ana.get("facts", predicate="lives_in")["facts"])[0]["value"] == "Porto"
        assert len(llm.requests) == 2
