"""Every wait for Neo4j ends, with a recovery or with its true cause."""

import signal
import threading
import time
import uuid
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from kgmem import Memory, UnavailableError
from kgmem.server import LocalServer
from kgmem.store import schema
from kgmem.store.connection import Database, Endpoint
from kgmem.store.statements import statement
from tests.conftest import SERVERS
from tests.support import servers
from tests.support.processes import eventually, python
from tests.support.proxy import Proxy

pytestmark = pytest.mark.slow

TIMEOUT = 6
HANGS = 45  # only keeps a failure from hanging
LOCK = statement("namespaces.lock")

SUSPENDED_WRITER = """
import os, signal, sys
from kgmem import Memory
from kgmem.writer import Transaction

write = Transaction.write

def suspend_once(*arguments, **keywords):
    write(*arguments, **keywords)
    Transaction.write = write
    print("holding", flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)

Transaction.write = suspend_once
with Memory(namespace=sys.argv[1], extractor="none") as memory:
    memory.add("From the suspended one.", session_id="s")
"""


@pytest.fixture(autouse=True)
def short_timeout(monkeypatch, shared_client):
    monkeypatch.setenv("KGMEM_TIMEOUT", str(TIMEOUT))


def started(work):
    """A future of the work, on a thread that cannot keep the tests from ending."""
    future = Future()

    def run():
        try:
            future.set_result(work())
        except Exception as error:  # noqa: BLE001 - the future raises it again
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@contextmanager
def database_at(server):
    database = Database(lambda: Endpoint(server["uri"], server["auth"]), None)
    try:
        yield database
    finally:
        database.close()


@pytest.fixture
def namespace():
    return f"test-{uuid.uuid4().hex[:12]}"


@pytest.fixture
def client(server, namespace):
    with Memory(**server, namespace=namespace, extractor="none") as client:
        client.add("First.", session_id="s")
        yield client


def texts(client):
    return [message.text for message in client.messages()]


def test_a_suspended_writer_is_shown_then_loses_its_lock_and_writes_once_when_resumed(
    client, server_env, monkeypatch
):
    for name, value in server_env.items():
        monkeypatch.setenv(name, value)
    with python(SUSPENDED_WRITER, client.namespace) as child:
        try:
            assert child.stdout.readline() == "holding\n"
            [problem] = eventually(lambda: client.status().problems, HANGS)
            assert f"process {child.pid}" in problem
            assert client.for_namespace(client.namespace + "-other").status().ok
            started(lambda: client.add("From the other.", session_id="s")).result(HANGS)
            assert client.status().ok
        finally:
            child.send_signal(signal.SIGCONT)
        assert child.wait(HANGS) == 0
    assert sorted(texts(client)) == ["First.", "From the other.", "From the suspended one."]
    assert client.status(check=True).ok


def pauses(run):
    time.sleep(1.5 * TIMEOUT)


def runs_statements(run):
    end = time.monotonic() + 1.5 * TIMEOUT
    while time.monotonic() < end:
        run("RETURN 1", {})
        time.sleep(0.02)


SLOW = """
WITH datetime.realtime() + duration({seconds: $seconds}) AS end
UNWIND range(1, 1000000) AS i UNWIND range(1, 1000000) AS j
WITH end, j WHERE datetime.realtime() > end + duration({seconds: j - j})
RETURN 1 AS one LIMIT 1
"""


def runs_one_slow_statement(run):
    run(SLOW, {"seconds": 1.5 * TIMEOUT})


@pytest.mark.parametrize("work", [pauses, runs_statements, runs_one_slow_statement])
def test_a_healthy_long_write_keeps_its_lock_while_another_waits(server, client, work):
    attempts = []

    def write(run):
        run(LOCK, {"ns": client.namespace, "derived": []})
        attempts.append(True)
        work(run)
        return texts(client), client.status().problems

    with database_at(server) as database:
        long_write = started(lambda: database.write(write))
        eventually(lambda: attempts)
        started(lambda: client.add("Second.", session_id="s")).result(HANGS)
        assert long_write.result(HANGS) == (["First."], [])
    assert len(attempts) == 1


def test_a_slow_read_is_not_taken_for_a_dead_server(server):
    with database_at(server) as database:
        assert database.read(SLOW, {"seconds": 1.5 * TIMEOUT}) == [{"one": 1}]


def test_a_large_statement_on_a_slow_link_is_not_taken_for_silence(server):
    text = "x" * 100 * 65536
    with Proxy(server) as proxy, database_at(proxy.server) as database:
        proxy.pause = TIMEOUT / 100
        assert database.execute("RETURN size($text) AS size", {"text": text}) == [{"size": len(text)}]


def test_another_programs_lock_is_named_and_left_alone(server, client):
    with servers.connect(server) as driver, driver.session() as session:
        theirs = session.begin_transaction()
        theirs.run(LOCK, ns=client.namespace, derived=[]).consume()
        with pytest.raises(UnavailableError, match=r"another program.*transaction-\d+.*KGMEM_TIMEOUT"):
            started(lambda: client.add("Second.", session_id="s")).result(HANGS)
        theirs.commit()
    assert texts(client) == ["First."]


def test_the_wait_for_a_living_writer_has_a_limit_too(server, client, monkeypatch):
    monkeypatch.setattr("kgmem.store.leases.TIMEOUTS_FOR_A_LIVE_WRITER", 1)

    def write(run):
        run(LOCK, {"ns": client.namespace, "derived": []})
        with pytest.raises(UnavailableError, match=r"process \d+.*still at work.*KGMEM_TIMEOUT"):
            started(lambda: client.add("Second.", session_id="s")).result(HANGS)

    with database_at(server) as database:
        database.write(write)


def test_idle_connections_that_were_dropped_in_silence_are_replaced(server, namespace):
    with Proxy(server) as proxy, Memory(**proxy.server, namespace=namespace, extractor="none") as client:
        for adding in [started(lambda: client.add("Hello.", session_id="s")) for _ in range(3)]:
            adding.result(HANGS)
        proxy.drop()
        assert started(lambda: texts(client)).result(HANGS) == ["Hello."] * 3


def test_a_write_whose_connection_is_dropped_takes_over_its_own_lock(server, namespace):
    with Proxy(server) as proxy, servers.connect(proxy.server) as driver:
        database, attempts = Database(driver, None), []

        def write(run):
            [lock] = run(LOCK, {"ns": namespace, "derived": []})
            if not attempts:
                proxy.drop()
            attempts.append(lock["writes"])

        started(lambda: database.write(write)).result(HANGS)
        database.close()
    assert attempts == [1, 1]


def test_a_suspended_server_is_named_and_serves_again_when_resumed(server, client, pytestconfig):
    homes = Path(pytestconfig.stash[SERVERS]).iterdir()
    addresses = [LocalServer(home).status() for home in homes]
    pids = [address.pid for address in addresses if address and address.uri == server["uri"]]
    if not pids or hasattr(pytestconfig, "workerinput"):
        pytest.skip("the server is in a container, or other workers are using it")
    process = psutil.Process(pids[0])
    process.suspend()
    try:
        with pytest.raises(UnavailableError, match=r"does not answer.*suspended.*KGMEM_TIMEOUT"):
            started(lambda: client.add("Second.", session_id="s")).result(HANGS)
    finally:
        process.resume()
    assert texts(client) == ["First."]


def test_a_server_that_falls_silent_is_named(server):
    with Proxy(server) as proxy, database_at(proxy.server) as database:
        database.read("RETURN 1")
        proxy.frozen = True
        proxy.drop()
        with pytest.raises(UnavailableError, match=r"does not answer.*KGMEM_TIMEOUT"):
            started(lambda: database.read("RETURN 1")).result(HANGS)


def test_the_limit_holds_for_a_callers_own_driver(server):
    with Proxy(server) as proxy, servers.connect(proxy.server) as driver:
        database = Database(driver, None)
        database.read("RETURN 1")
        proxy.frozen = True
        proxy.drop()
        with pytest.raises(UnavailableError, match=r"does not answer.*KGMEM_TIMEOUT"):
            started(lambda: database.read("RETURN 1")).result(HANGS)
        database.close()


def test_closing_after_a_long_call_leaves_no_lease_and_logs_nothing(server, cypher, caplog):
    with servers.connect(server) as driver:
        database = Database(driver, None)

        def leases_of(call_id):
            renewing = "SHOW TRANSACTIONS YIELD metaData WHERE $id IN metaData.kgmem_renews RETURN 1"
            return cypher(renewing, id=call_id)

        def last_until_leased(run):
            [own] = run("CALL tx.getMetaData() YIELD metadata RETURN metadata.kgmem_call AS id", {})
            eventually(lambda: leases_of(own["id"]), HANGS)
            return own["id"]

        call_id = database.write(last_until_leased)
        database.close()
        eventually(lambda: not leases_of(call_id), HANGS)
    assert not caplog.records


def test_a_server_that_has_answered_before_is_waited_for(server, monkeypatch):
    monkeypatch.delenv("KGMEM_TIMEOUT")
    with Proxy(server) as proxy, database_at(proxy.server) as known, database_at(proxy.server) as new:
        known.read("RETURN 1")
        proxy.away = True
        proxy.disconnect()
        reading = started(lambda: known.read("RETURN 1 AS one"))
        with pytest.raises(UnavailableError, match="Cannot reach"):
            new.read("RETURN 1")
        time.sleep(5)
        proxy.away = False
        assert reading.result(HANGS) == [{"one": 1}]


def test_an_index_that_stops_filling_is_named(monkeypatch):
    class Stalled:
        uri = "bolt://stalled"
        timeout = 0.01

        def execute(self, text):
            return []

        def read(self, text):
            return [{"name": "kgmem_vector_1", "state": "POPULATING", "percent": 40.0}]

    generation = schema.Generation(1, "model", 8, 8, True)
    with pytest.raises(UnavailableError, match=r"kgmem_vector_1.*40.*KGMEM_TIMEOUT"):
        started(lambda: schema.create_vector_index(Stalled(), generation)).result(5)
