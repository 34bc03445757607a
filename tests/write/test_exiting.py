"""A program's last calls often come after its main thread has ended."""

import pytest

from tests.support.processes import python

pytestmark = pytest.mark.slow

LAST_CALLS = """
import atexit, sys, threading
from kgmem import Memory, Session

memory = Memory(sys.argv[1])

def last_calls():
    memory.add("I live in Ghent.", session_id="s")
    memory.ingest(Session(id="t", messages=[f"Item {number} is here." for number in range(20)]))
    print(memory.context("Where do I live?"))

if sys.argv[2] == "atexit":
    atexit.register(last_calls)
else:
    threading.Thread(target=lambda: (threading.main_thread().join(), last_calls())).start()
"""


@pytest.mark.parametrize("how", ["atexit", "thread"])
def test_calls_work_while_python_exits(memory, server_env, monkeypatch, how):
    for name, value in server_env.items():
        monkeypatch.setenv(name, value)
    with python(LAST_CALLS, memory.namespace, how) as child:
        assert "Ghent" in child.stdout.read()
    status = memory.status(check=True)
    assert (status.counts["messages"], status.problems) == (21, [])
