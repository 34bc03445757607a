"""Faults around a living client: a dropped connection, a full disk, a fork."""

import os
import select
import shutil
import socket
import socketserver
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest

from kgmem import Memory, Session, UnavailableError
from kgmem.server import LocalServer
from tests.faults.conftest import Victim

BOLT_COMMIT = b"\x00\x02\xb0\x12"


class Relay(socketserver.BaseRequestHandler):
    """Passes Bolt on. When armed, it hangs up at the next commit: before Neo4j sees it, or after."""

    def handle(self):
        client, proxy = self.request, self.server
        with socket.create_connection(proxy.target) as neo4j:
            while data := (ready := select.select([client, neo4j], [], [])[0][0]).recv(65536):
                if ready is client and proxy.armed and BOLT_COMMIT in data:
                    if proxy.armed.pop() == "after":
                        neo4j.sendall(data)
                        neo4j.recv(65536)
                    return
                (neo4j if ready is client else client).sendall(data)


@pytest.fixture
def proxy(server):
    address = urlsplit(server["uri"])
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as proxy:
        proxy.target, proxy.armed, proxy.daemon_threads = (address.hostname, address.port), [], True
        threading.Thread(target=proxy.serve_forever, args=(0.01,)).start()
        yield proxy
        proxy.shutdown()


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_connection_lost_during_a_commit_stores_the_write_once(server, memory, proxy, moment):
    with Memory(
        memory.namespace, uri=f"bolt://127.0.0.1:{proxy.server_address[1]}", auth=server["auth"]
    ) as client:

        def dropped(write):
            proxy.armed.append(moment)
            result = write()
            assert not proxy.armed
            return result

        added = dropped(lambda: client.add("I live in Porto.", session_id="s"))
        dropped(lambda: client.ingest(Session(id="t", messages=["one", "two"])))
        fact = dropped(lambda: client.assert_fact("Ana", "owns", "a car", valid_from="2020-01-01"))
        dropped(lambda: client.end_fact(fact.id, at="2021-01-01"))
        dropped(lambda: client.retract(fact.id, reason="no"))
        assert dropped(lambda: client.reinstate(fact.id)).valid_to.year == 2021
    assert added.ids == tuple(message.id for message in memory.messages("s"))
    status = memory.status(check=True)
    assert (status.counts["messages"], status.counts["facts"], status.problems) == (3, 2, [])


FORKS = """
import os, sys
from kgmem import Memory
memory = Memory(sys.argv[1])
memory.add("The parent keeps bees.", session_id="s")
children = []
for number in range(2):
    if child := os.fork():
        children.append(child)
        continue
    memory.add([f"Child {number} grows tomatoes.", "And beans."], session_id="s")
    found = memory.recall("Who has hives?")[0].text
    memory.close()
    sys.exit(found != "The parent keeps bees.")
memory.add("The parent goes on.", session_id="s")
sys.exit(any([os.waitpid(child, 0)[1] for child in children]) or len(memory.messages("s")) != 6)
"""


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
def test_a_client_works_on_both_sides_of_a_fork(memory, server_env):
    subprocess.run(
        [sys.executable, "-c", FORKS, memory.namespace], env=os.environ | server_env, check=True, timeout=120
    )
    assert memory.status(check=True).problems == []


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "kgmem-test", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True, check=False).returncode:
        pytest.skip("mounting a small file system needs root on Linux")
    yield tmp_path
    LocalServer(tmp_path / "home").stop()
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_loses_nothing(small_disk):
    victim, acknowledged = Victim(small_disk / "home"), []
    with victim.open("full") as memory:
        acknowledged += memory.add("Before the disk filled.", session_id="s").ids
        (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).free))
        with pytest.raises(UnavailableError, match=r"disk|space"):
            for number in range(200):
                acknowledged += memory.add(f"Line {number}. " * 50, session_id="s").ids
        assert LocalServer(victim.home).status() is None

        (small_disk / "ballast").unlink()
        LocalServer(victim.home).stop()  # as the idle timer or the machine's shutdown would
        acknowledged += memory.add("After it was freed.", session_id="s").ids
        stored = [message.id for message in memory.messages("s")]
        # The write that failed may have reached the log, and so be there after all.
        assert [id for id in stored if id in acknowledged] == acknowledged
        assert len(stored) <= len(acknowledged) + 1
        assert memory.status(check=True).problems == []
