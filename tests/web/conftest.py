import shutil
import socket
import threading
import uuid
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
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

    def of(memory, **powers):
        app = create_app(memory, **powers)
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
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none", lifespan="off"))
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

    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET) as browser,
    ):
        yield browser


@pytest.fixture
def link(host):
    """Gives a function that serves a memory's explorer under a prefix, and returns its link."""

    def to(memory, token=None, **powers):
        app = create_app(memory, **powers)
        return f"{host(Starlette(routes=[Mount('/memory', app)]))}/memory#token={token or app.state.token}"

    return to


@pytest.fixture
def visit(chromium, link):
    """Opens a memory's explorer. The page may raise nothing, break no policy and call no other host."""
    # Far from UTC, so that a date in the browser's own zone would show.
    options = {"viewport": {"width": 1280, "height": 800}, "timezone_id": "Pacific/Honolulu"}
    with chromium.new_context(**options) as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(60_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))

        def open_page(memory, view=None, **options):
            address = link(memory, **options)
            origin = address.partition("/memory")[0]
            page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
            page.goto(f"{address}&view={view}" if view else address)
            return page

        yield open_page
    assert faults == []
