"""kill -9 at random points. KGMEM_FAULT_ROUNDS sets how often; `make test-faults` is the long run."""

import multiprocessing
import os
import random
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from kgmem import Extraction
from tests.faults import workload
from tests.faults.workload import SESSIONS, TURNS
from tests.support.embedders import StubEmbedder

pytestmark = pytest.mark.slow

OPERATIONS = ["ingest", "extract", "forget", "restore", "forget everything"]
ROUNDS = int(os.environ.get("KGMEM_FAULT_ROUNDS", "6"))
TOTAL = SESSIONS * TURNS


class Job:
    """A workload, forked from a parent that has imported everything: a new Python costs more than a round."""

    def __init__(self, victim, namespace, operation, argument, *, stay=True):
        processes = multiprocessing.get_context("forkserver")
        processes.set_forkserver_preload(["pytest", workload.__name__])
        self._pipe, theirs = processes.Pipe(duplex=False)
        arguments = theirs, victim.address(), victim.embedder, namespace, operation, argument
        self.process = processes.Process(target=workload.main, args=arguments, kwargs={"stay": stay})
        self.process.start()
        theirs.close()
        self.steps = []

    def await_steps(self, number):
        for _ in range(number):
            assert self._pipe.poll(300), "the workload hangs"
            self.steps.append(self._pipe.recv())

    def finish(self):
        with suppress(EOFError), self._pipe:
            while True:
                self.steps.append(self._pipe.recv())
        self.process.join()


@contextmanager
def killed_on_leaving():
    jobs = []
    with ExitStack() as stack:
        try:
            yield jobs
        finally:
            for job in jobs:
                job.process.kill()
                stack.callback(job.finish)


class ReadsNothing:
    def extract(self, excerpt):
        return Extraction(unread=[message.id for message in excerpt.messages])


def set_up(victim, operation, namespace, tmp_path):
    """Store what the operation works on, and give its argument."""
    if operation == "restore":
        with victim.open("source") as source:
            source.ingest(workload.sessions())
            source.assert_fact("Ilse", "likes", "bees", sources=["0-0"])
            source.export(tmp_path / "export.jsonl")
            source.forget(everything=True)
        return tmp_path / "export.jsonl"
    if operation != "ingest":
        with victim.open(namespace, extractor=ReadsNothing() if operation == "extract" else "none") as memory:
            memory.ingest(workload.sessions())
    return f"stub-{namespace}" if operation == "reembed" else ""


def own_messages(memory):
    return [message for message in memory.messages() if message.session_id != "common"]


def assert_writes_are_whole(memory, writers):
    stored = [message.id for message in memory.messages() if message.session_id == "common"]
    assert sorted(id[:-1] for id in stored if id[-1] == "a") == sorted(
        id[:-1] for id in stored if id[-1] == "b"
    )
    if stored:
        stored = [message.id for message in memory.messages("common")]
    for writer in writers:
        acknowledged = [id for ids in writer.steps for id in ids]
        assert [id for id in stored if id in acknowledged] == acknowledged


@pytest.mark.parametrize("number", range(ROUNDS))
def test_a_killed_operation_loses_nothing_and_completes_when_run_again(
    victim, tmp_path, number, record_property
):
    # A new embedder and a restart each make the server plan every statement again, so both are rare.
    # Their periods share no factor with the operations', each of which gets its turn at a server kill.
    operation = "reembed" if number % 48 == 5 else OPERATIONS[number % 5]
    kill_server = number % 32 == 5 or number == 3
    seeded, namespace = random.Random(number), f"round-{number}"
    argument = set_up(victim, operation, namespace, tmp_path)

    with killed_on_leaving() as jobs:

        def start_writers():
            jobs.extend(Job(victim, namespace, "write", name) for name in "xy")
            for writer in jobs[-2:]:
                writer.await_steps(1)
            return jobs[-2:]

        # A writer cannot open the store once its embedder has changed.
        writers = start_writers() if operation == "reembed" else []
        jobs.append(job := Job(victim, namespace, operation, argument))
        job.await_steps(1)
        # A restore needs an empty namespace, and forgetting everything may erase what came before it.
        writers = writers or start_writers()
        if operation != "reembed":
            job.await_steps(0 if operation == "forget everything" else seeded.randint(0, 4))
        time.sleep(seeded.uniform(0, 0.03))
        assert all(each.process.is_alive() for each in jobs)
        if kill_server:
            victim.kill()
    record_property("killed", "server" if kill_server else "clients")
    acknowledged = max(job.steps)

    with victim.open(namespace, embedder=None) as memory:
        if operation == "forget everything":
            memory.configure(user_name="Noor")  # any write ends the forgetting
        after_kill = memory.status(check=True)
        assert not [problem for problem in after_kill.problems if "outside kgmem" in problem]
        assert_writes_are_whole(memory, writers)
        left = len(own_messages(memory))
        if operation in ("ingest", "restore"):
            assert left >= acknowledged
        if operation == "extract":
            assert after_kill.counts["facts"] >= acknowledged * TURNS
        if operation == "forget":
            assert left <= TOTAL - acknowledged
        else:
            assert all(s.message_count == TURNS and s.complete for s in memory.sessions() if s.id != "common")
        if operation == "reembed":
            memory.reembed(StubEmbedder(argument))
            victim.embedder = argument

    extractor = workload.OneFactAMessage() if operation == "extract" else "none"
    with victim.open(namespace, extractor=extractor) as memory:
        if operation in ("ingest", "extract", "forget") or after_kill.pending["restore"]:
            workload.run(memory, operation, argument, lambda done: None)
        status = memory.status(check=True)
        assert status.problems == []
        assert len(own_messages(memory)) == (0 if operation.startswith("forget") else TOTAL)
        assert_writes_are_whole(memory, writers)
        assert status.counts["facts"] == {"extract": TOTAL, "restore": 1}.get(operation, 0)
        assert all(len(fact.sources) == 1 for fact in memory.facts())
        memory.forget(everything=True)


def test_eight_processes_append_while_two_recall(victim):
    work = [("add", number) for number in range(8)] + [("recall", "")] * 2
    jobs = [Job(victim, "crowd", operation, argument, stay=False) for operation, argument in work]
    for job in jobs:
        job.finish()
    assert [job.process.exitcode for job in jobs] == [0] * 10
    said = [job.steps for job in jobs]

    with victim.open("crowd") as memory:
        assert sorted(m.id for m in memory.messages()) == sorted(id for ids in said[:8] for id in ids)
        common = [message.id for message in memory.messages("common")]
        for ids in said[:8]:
            assert [id for id in common if id in ids] == ids[1::2]
        status = memory.status(check=True)
        assert (status.counts["messages"], status.counts["entities"], status.problems) == (160, 2, [])
        memory.forget(everything=True)


def test_an_open_client_outlives_its_server(victim):
    with victim.open("restart") as memory:
        memory.add("The spare key is under the fern.", session_id="s")
        victim.kill()
        memory.add("The gate code changed.", session_id="s")
        assert memory.recall("spare key")[0].text == "The spare key is under the fern."
        assert (len(memory.messages("s")), memory.status(check=True).problems) == (2, [])
