"""When the supervisor stops its server. Any process can be supervised, so a sleeping one saves the starts."""

import os
import shutil
import sys
import time

import pytest

from kgmem.server import Lease, supervisor
from tests.support.processes import eventually, python

pytestmark = pytest.mark.slow

IDLE = 0.4
CLIENT = """
import os, pathlib, sys
from kgmem.server import Lease, supervisor
lease = Lease(None, supervisor.join_clients(pathlib.Path(sys.argv[1])))
"""


@pytest.fixture
def supervised(tmp_path):
    """A supervised process, and the lease that keeps it up until the test is ready."""
    lease = Lease(None, supervisor.join_clients(tmp_path))
    mark = supervisor.server_mark(tmp_path)
    command = [sys.executable, "-c", "import time; time.sleep(600)", mark]
    process = supervisor.launch(tmp_path, IDLE, command, os.environ, tmp_path / "log")
    yield process, lease
    lease.release()
    supervisor.end(process)
    eventually(lambda: not supervisor.find(supervisor.supervisor_mark(tmp_path)))


def stays_up(process):
    return not supervisor.has_ended(process, 3 * IDLE)


def stops(process):
    return supervisor.has_ended(process, 60)


def test_it_stops_after_the_last_client_closes_and_not_before(supervised, tmp_path):
    process, first = supervised
    second = Lease(None, supervisor.join_clients(tmp_path))
    first.release()
    first.release()
    assert stays_up(process)
    released = time.monotonic()
    del second
    assert stops(process)
    assert time.monotonic() - released > IDLE / 2
    assert "no client" in (tmp_path / "log").read_text()


def test_a_killed_client_no_longer_counts(supervised, tmp_path):
    process, lease = supervised
    with python(CLIENT + "print(flush=True); input()", tmp_path) as client:
        client.stdout.readline()
        lease.release()
        assert stays_up(process)
        client.kill()
    assert stops(process)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("leaver", ["parent", "child"])
def test_either_side_of_a_fork_keeps_it_up_when_the_other_closes(supervised, tmp_path, leaver):
    process, lease = supervised
    code = """
if ("parent" if os.fork() else "child") == sys.argv[2]:
    lease.release()
    print(flush=True)
else:
    sys.stdin.read()
"""
    with python(CLIENT + code, tmp_path, leaver) as client:
        client.stdout.readline()
        lease.release()
        assert stays_up(process)
    assert stops(process)


def test_clients_too_brief_to_be_seen_still_count(supervised, tmp_path):
    process, lease = supervised
    lease.release()
    for _ in range(60):
        (tmp_path / supervisor.LAST_USED).touch()
        assert not supervisor.has_ended(process, IDLE / 20)
    assert stops(process)


def test_it_stops_when_its_folder_is_deleted(supervised, tmp_path):
    process, _ = supervised
    shutil.rmtree(tmp_path)
    assert stops(process)
