"""Fixtures for every test. A server starts only when a test asks for one."""

import os
import shutil
import signal
import tempfile
import uuid
from contextlib import contextmanager
from pathlib import Path

import hypothesis
import pytest

from tests.support import servers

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
        if name.startswith(("NEO4J_", "KGMEM_LLM", "KGMEM_EMBEDDER", "KGMEM_LOCAL_SERVER")):
            del os.environ[name]
    # A run in the background ignores Ctrl-C, and the processes that tests interrupt would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    home = Path(tempfile.mkdtemp(prefix="kgmem-tests-"))
    os.environ.update(KGMEM_HOME=str(home), ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))
    config.add_cleanup(servers.LocalServer(home).stop)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A second server has to start and plan every statement anew, which is too slow for `make test`."""
    for item in items:
        if "blank_server" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def new_server(pytestconfig, tmp_path_factory):
    """Opens an empty server by name. Under KGMEM_TEST_HOME it keeps running between runs."""
    distribution = (
        servers.long_term_support() if pytestconfig.getoption("neo4j") == "5.26" else servers.CURRENT
    )
    kept = os.environ.get("KGMEM_TEST_HOME")

    @contextmanager
    def open_server(name):
        if not kept and servers.docker_answers():
            source = servers.container(distribution)
        else:
            home = Path(kept or tmp_path_factory.getbasetemp(), f"{name}-{distribution.version}")
            source = servers.local(distribution, home, keep=bool(kept))
        with source as address:
            if kept:
                servers.wipe(address)
            yield address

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
def second_server(new_server):
    with new_server("blank") as address:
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
