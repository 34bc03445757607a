"""Who may reach the explorer, and how it starts."""

import importlib
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
import requests
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from kgmem import InvalidInputError, UnavailableError
from kgmem.interfaces.web import create_app, serve

TOKEN = "a-token-for-these-tests"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def client(memory):
    return TestClient(create_app(memory, token=TOKEN), "http://127.0.0.1:8000")


@pytest.mark.parametrize("given", [None, "", TOKEN, "Bearer ", f"Bearer {TOKEN}x", "Bearer é".encode()])
def test_every_call_needs_the_token(client, given):
    calls = [route.path for route in client.app.routes if route.path.startswith("/api/")]
    assert len(calls) == 24
    for path in calls:
        response = client.post(path, json={}, headers={} if given is None else {"Authorization": given})
        assert response.status_code == 401
        assert "link" in response.json()["error"]


def test_the_page_holds_neither_the_token_nor_any_data(client, memory):
    page = client.get("/")
    assert "<title>kgmem</title>" in page.text
    assert TOKEN not in page.text
    assert memory.namespace not in page.text


def test_each_app_makes_its_own_token_and_refuses_a_weak_one(memory):
    assert create_app(memory).state.token != create_app(memory).state.token
    for token in ("", "short", "sixteen letters or more", 10**20):
        with pytest.raises(InvalidInputError, match="16 or more"):
            create_app(memory, token=token)


@pytest.mark.parametrize(
    "host", ["example.test", "127.0.0.1.example.test", "localhost.example.test:8000", ""]
)
def test_another_host_name_is_refused(client, host):
    headers = SIGNED | {"Host": host}
    assert client.post("/api/beliefs", json={}, headers=headers).status_code == 400
    assert client.get("/", headers=headers).status_code == 400


def test_the_host_names_can_be_chosen(client, memory):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000"):
        assert client.get("/", headers={"Host": host}).status_code == 200
    app = create_app(memory, hosts=["memory.test"])
    assert TestClient(app, "http://memory.test").get("/").status_code == 200
    assert TestClient(app, "http://127.0.0.1").get("/").status_code == 400


def test_another_origin_cannot_retract_even_with_the_token(client, memory):
    fact = memory.assert_fact("Ana", "likes", "figs")

    def retract(origin):
        body = {"id": fact.id, "reason": "no"}
        return client.post("/api/retract", json=body, headers=SIGNED | {"Origin": origin}).status_code

    for origin in ("http://example.test", "http://127.0.0.1:8001", "http://127.0.0.1", "null"):
        assert retract(origin) == 403
    assert memory.facts() == [fact]
    assert retract("http://127.0.0.1:8000") == 200
    assert memory.facts() == []


@pytest.mark.parametrize("path", ["/", "/dagre.js", "/static/main.js", "/health", "/missing"])
def test_every_reply_forbids_what_comes_from_elsewhere(client, path):
    headers = client.get(path).headers
    assert headers["content-security-policy"].startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


def test_only_the_static_folder_is_served(client):
    assert "javascript" in client.get("/static/main.js").headers["content-type"]
    assert client.get("/static/%2e%2e/app.py").status_code == 404


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"\xff", b"[" * 9000, b'{"query": 1}', b'{"query": "a", "x": 1}']
)
def test_a_malformed_request_is_refused_with_a_reason(client, body):
    response = client.post("/api/recall", content=body, headers=SIGNED)
    assert response.status_code == 400
    assert response.json()["error"]


def test_a_huge_request_is_refused(client):
    assert client.post("/api/recall", json={"query": "a" * 2_000_000}, headers=SIGNED).status_code == 413


def test_it_can_be_mounted_under_a_prefix(memory):
    site = Starlette(routes=[Mount("/memory", create_app(memory, token=TOKEN))])
    client = TestClient(site, "http://localhost")
    assert client.get("/memory").url.path == "/memory/"
    assert client.get("/memory/health").json() == {"ok": True}
    assert client.post("/memory/api/beliefs", json={}, headers=SIGNED).json()["total"] == 0


def test_a_database_that_is_down_is_reported(client, memory, monkeypatch):
    def down():
        raise UnavailableError("Cannot reach Neo4j.")

    monkeypatch.setattr(memory, "namespaces", down)
    health, overview = client.get("/health"), client.post("/api/overview", json={}, headers=SIGNED)
    assert (health.status_code, health.json()) == (503, {"ok": False})
    assert (overview.status_code, overview.json()) == (503, {"error": "Cannot reach Neo4j."})


def test_a_port_that_cannot_be_used_is_explained(memory):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(UnavailableError, match="another"):
        serve(memory, port=taken.getsockname()[1], open_browser=False)
    with pytest.raises(InvalidInputError, match="65535"):
        serve(memory, port=70_000, open_browser=False)


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    for name in ("kgmem.interfaces.web", "kgmem.interfaces.web.serving"):
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(UnavailableError, match=r'pip install "\.\[ui\]"'):
        importlib.import_module("kgmem.interfaces.web")


@pytest.mark.slow
def test_the_command_prints_a_link_that_works_and_stops_quietly(demo, server_env, monkeypatch):
    for name, value in server_env.items():
        monkeypatch.setenv(name, value)
    command = [sys.executable, "-m", "kgmem", "ui", "--namespace", demo.namespace, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            link = urlsplit(process.stdout.readline().split()[-1])
            headers = {"Authorization": f"Bearer {link.fragment.removeprefix('token=')}"}
            reply = requests.post(f"http://{link.netloc}/api/overview", json={}, headers=headers, timeout=60)
        finally:
            process.send_signal(signal.SIGINT)
        _, errors = process.communicate(timeout=30)
    assert link.hostname == "127.0.0.1"
    assert reply.json()["namespace"] == demo.namespace
    assert reply.json()["may"] == {"edit": True, "forget": True}
    assert (process.returncode, errors) == (0, "")
