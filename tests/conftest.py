"""Fixtures for every test. A server starts only when a test asks for one."""

import os
import shutil
import signal
import tempfile
import uuid
from pathlib import Path

import hypothesis
import pytest

from tests.support import servers

# The folder of the servers' homes. Parallel workers share it, since a server is slow to start and warm.
SERVERS = pytest.StashKey[str]()

hypothesis.settings.register_profile(
    "kgmem",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("kgmem")


def pytest_addoption(parser):
    parser.addoption("--neo4j", choices=["current", "5.26"], default="current", help="the Neo4j to test on")


def pytest_configure(config):
    """Cuts the tests off from the user's own store and models, before any of them is imported."""
    for name in list(os.environ):
        if name.startswith(("NEO4J_", "KGMEM_LLM", "KGMEM_EMBEDDER", "KGMEM_LOCAL_SERVER", "KGMEM_SERVER_")):
            del os.environ[name]
    # A run in the background ignores Ctrl-C, and the processes that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    home = Path(tempfile.mkdtemp(prefix="kgmem-tests-"))
    os.environ.update(KGMEM_HOME=str(home), ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    os.environ["KGMEM_START_CACHE"] = "0"  # making one would outlast the test that set it off
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    config.add_cleanup(servers.LocalServer(home).stop)
    if hasattr(config, "workerinput"):
        config.stash[SERVERS] = config.workerinput["servers"]
    elif kept := os.environ.get("KGMEM_TEST_HOME"):
        config.stash[SERVERS] = kept
    else:
        config.stash[SERVERS] = folder = tempfile.mkdtemp(prefix="kgmem-servers-")
        config.add_cleanup(lambda: servers.remove_all(Path(folder)))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["servers"] = node.config.stash[SERVERS]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A second server has to start and plan every statement anew, which is too slow for `make test`."""
    for item in items:
        if "blank_server" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def new_server(pytestconfig):
    """Opens a server by name. Under KGMEM_TEST_HOME it keeps running, with its data, between runs."""
    distribution = (
        servers.long_term_support() if pytestconfig.getoption("neo4j") == "5.26" else servers.CURRENT
    )

    def open_server(name):
        if "KGMEM_TEST_HOME" not in os.environ and servers.docker_answers():
            return servers.container(distribution)
        return servers.local(
            distribution, Path(pytestconfig.stash[SERVERS], f"{name}-{distribution.version}")
        )

    return open_server


@pytest.fixture(scope="session")
def server(new_server):
    """The arguments of `Memory(**server)`. Tests share it, each in namespaces of its own."""
    with new_server("shared") as address:
        yield address


@pytest.fixture(scope="session")
def server_env(server):
    """The variables that point a subprocess at `server`. Add them to a copy of `os.environ`."""
    username, password = server["auth"]
    return {"NEO4J_URI": server["uri"], "NEO4J_USERNAME": username, "NEO4J_PASSWORD": password}


@pytest.fixture(scope="session")
def second_server(new_server, worker_id):
    with new_server(f"blank-{worker_id}") as address:
        yield address


@pytest.fixture
def blank_server(second_server):
    """Like `server`, but with no data and no schema: for tests that change the whole database."""
    servers.wipe(second_server)
    return second_server


@pytest.fixture(scope="session")
def shared_client(server):
    from kgmem import Memory

    with Memory(**server) as client:
        yield client


@pytest.fixture
def memory(shared_client):
    """A handle with the real models, on a namespace of its own."""
    return shared_client.for_namespace(f"test-{uuid.uuid4().hex[:12]}")


@pytest.fixture
def undisturbed():
    """Two recalls' results. BM25 weighs terms over the whole index, which other tests write to."""

    def both(first, second):
        for _ in range(20):
            before, between, after = first(), second(), first()
            if list(before) == list(after):
                return before, between
        pytest.fail("The same recall never gave the same hits twice.")

    return both


@pytest.fixture(scope="session")
def cypher(server):
    """Runs a query on `server` and gives its rows as dicts."""
    with servers.connect(server) as driver:
        yield lambda query, /, **params: [row.data() for row in driver.execute_query(query, params).records]


@pytest.fixture(scope="session")
def shared_data(pytestconfig):
    folder = pytestconfig.rootpath.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the evaluation data sets are not in ../shared/data")
    return folder
