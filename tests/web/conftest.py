import shutil
import socket
import threading
import uuid
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from starlette.testclient import TestClient

from kgmem.interfaces.cli.demo import load
from kgmem.interfaces.web import create_app

# Without these, Chromium calls its makers.
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def demo(shared_client):
    """The demo graph, which no test may change."""
    memory = shared_client.for_namespace(f"demo-{uuid.uuid4().hex[:12]}")
    load(memory)
    return memory


@pytest.fixture
def explorer():
    """Gives a function that calls the explorer of a memory, in this process, and checks the status."""

    def of(memory):
        app = create_app(memory)
        client = TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {app.state.token}"})

        def call(action, status=200, **body):
            response = client.post(f"/api/{action}", json=body)
            assert response.status_code == status, response.text
            return response.json()

        return call

    return of


@pytest.fixture
def host():
    """Gives a function that serves an app on loopback until the test ends, and returns its address."""

    @contextmanager
    def serving(app):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
            thread = threading.Thread(target=server.run, args=([listener],))
            address = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread.start()
            yield address
            server.should_exit = True
            thread.join()

    with ExitStack() as stack:
        yield lambda app: stack.enter_context(serving(app))


@pytest.fixture(scope="module")
def chromium():
    """Playwright keeps an event loop running in this thread, so it must end before other modules' tests."""
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("there is no chromium on PATH")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET) as browser,
    ):
        yield browser
