"""kill -9 at random points. KGMEM_FAULT_ROUNDS sets how often; `make test-faults` is the long run."""

import os
import random
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest

from kgmem import Extraction
from tests.faults import workload
from tests.faults.workload import SESSIONS, TURNS
from tests.support.embedders import StubEmbedder
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow

OPERATIONS = ["ingest", "extract", "forget", "restore", "reembed"]
ROUNDS = int(os.environ.get("KGMEM_FAULT_ROUNDS", "6"))
TOTAL = SESSIONS * TURNS


def start(victim, operation, namespace, argument):
    command = [sys.executable, "-m", workload.__name__, operation, namespace, str(argument), victim.embedder]
    environment = os.environ | victim.environment()
    return subprocess.Popen(command, cwd=ROOT, env=environment, text=True, stdout=subprocess.PIPE)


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


@pytest.mark.parametrize("number", range(ROUNDS))
def test_a_killed_operation_loses_nothing_and_completes_when_run_again(victim, tmp_path, number):
    # Five operations, and the server every sixth round: each operation gets its turn at both.
    operation, kill_server = OPERATIONS[number % 5], number % 6 == 5
    seeded, namespace = random.Random(number), f"round-{number}"
    argument = set_up(victim, operation, namespace, tmp_path)

    with start(victim, operation, namespace, argument) as process:
        said = [process.stdout.readline() for _ in range(1 + seeded.randint(1, 6))]
        assert said[0] == "ready\n"
        time.sleep(seeded.uniform(0, 0.03))
        if kill_server:
            victim.kill()
        process.kill()
        said += process.stdout.readlines()
    acknowledged = max(int(line) for line in said[1:] if line)

    with victim.open(namespace, embedder=None) as memory:
        after_kill = memory.status(check=True)
        assert not [problem for problem in after_kill.problems if "outside kgmem" in problem]
        if operation in ("ingest", "restore"):
            assert after_kill.counts["messages"] >= acknowledged
        if operation == "extract":
            assert after_kill.counts["facts"] >= acknowledged * TURNS
        if operation == "forget":
            assert after_kill.counts["messages"] <= TOTAL - acknowledged
        else:
            assert all(s.message_count == TURNS and s.complete for s in memory.sessions())
        if operation == "reembed":
            memory.reembed(StubEmbedder(argument))
            victim.embedder = argument

    with victim.open(
        namespace, extractor=workload.OneFactAMessage() if operation == "extract" else "none"
    ) as memory:
        workload.run(memory, operation, argument, lambda done: None)
        status = memory.status(check=True)
        assert status.problems == []
        assert status.counts["messages"] == (0 if operation == "forget" else TOTAL)
        assert status.counts["facts"] == {"extract": TOTAL, "restore": 1}.get(operation, 0)
        assert all(len(fact.sources) == 1 for fact in memory.facts())
        memory.forget(everything=True)


def test_eight_processes_append_while_two_recall(victim):
    with ExitStack() as stack:
        jobs = [("add", number) for number in range(8)] + [("recall", "")] * 2
        processes = [stack.enter_context(start(victim, name, "crowd", argument)) for name, argument in jobs]
        said = [process.stdout.read().split()[1:] for process in processes]
    assert [process.returncode for process in processes] == [0] * 10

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
