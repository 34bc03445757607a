"""A real server, run from the built wheel, and other programs that call it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from prometheus_client.parser import text_string_to_metric_families

from benchmarks import api as benchmark
from tests.api.support import Caller, environment_for, serving
from tests.support.processes import ROOT

pytestmark = pytest.mark.slow


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def installed(server, tmp_path_factory):
    """The wheel's own command, and an environment in which its copy of kgmem is the one imported."""
    folder = tmp_path_factory.mktemp("wheel")
    uv, env = (sys.executable, "-m", "uv", "--quiet"), environment_for(server) | {"UV_SYSTEM_CERTS": "1"}
    run(*uv, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, ROOT, env=env)
    [wheel] = folder.glob("*.whl")
    run(*uv, "pip", "install", "--python", sys.executable, "--no-deps", "--target", folder / "site", wheel)
    env["PYTHONPATH"] = str(folder / "site")
    imported = run(sys.executable, "-c", "import kgmem; print(kgmem.__file__)", env=env, cwd=folder)
    assert imported.startswith(str(folder))
    return folder / "site" / "bin" / "kgmem", env


@pytest.fixture(scope="module")
def served(installed, tmp_path_factory):
    command, env = installed
    log = tmp_path_factory.mktemp("api") / "log"
    with serving(env, log, "--workers", "2", "--rate", "10000", command=[command]) as running:
        yield running


@pytest.fixture
def ana(served, service, tenant):
    return Caller(served.http, service.keys.create(f"{tenant}/*", "erase")[0], f"{tenant}/ana")


def test_it_listens_on_loopback_and_every_worker_obeys_a_revocation(served, installed, tenant):
    def requests(status):
        for _ in range(30):  # each on a new connection, which either worker may take
            assert own.send("GET", "sessions", {"Connection": "close"}).status_code == status

    command, env = installed
    assert served.url.startswith("http://127.0.0.1:")
    made = json.loads(run(command, "api", "key", "create", "--namespace", tenant, "--json", env=env))
    own = Caller(served.http, made["key"], tenant)
    own.add("I keep the marzipan in Porto.")
    assert "marzipan" in own.post("recall", query="Where is the marzipan?")["hits"][0]["text"]
    own.get("facts", subject="marzipan")
    requests(200)
    time.sleep(0.2)  # a request is counted just after its reply
    counted = {}
    for family in text_string_to_metric_families(served.http.get("/metrics", headers=own.headers).text):
        counted |= {(s.name, *sorted(s.labels.values())): s.value for s in family.samples}
    assert counted["kgmem_requests_total", "200", "sessions"] == 30

    run(command, "api", "key", "revoke", made["id"], env=env)
    requests(401)
    assert [event["event"] for event in served.events() if event.get("key") == made["id"]] == ["add"]
    assert "marzipan" not in served.log.read_text()
    assert made["key"] not in served.log.read_text()


def test_a_body_that_is_too_large_is_refused_before_it_is_sent(served, ana):
    head = (
        f"POST /v1/namespaces/{ana.namespace}/ingest HTTP/1.1\r\nHost: x\r\n"
        f"Authorization: Bearer {ana.key}\r\nContent-Length: {2**40}\r\n\r\n"
    )
    with socket.create_connection(("127.0.0.1", served.http.base_url.port), timeout=60) as connection:
        connection.sendall(head.encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


@pytest.mark.anyio
@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_an_mcp_client_remembers_and_recalls(served, ana, mode):
    url = f"{served.url}/mcp?namespace={ana.namespace}"
    async with (
        httpx2.AsyncClient(headers=ana.headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        await client.call_tool("remember", {"text": "The spare key is under the fern."})
        recalled = await client.call_tool("recall", {"query": "Where is the spare key?"})
    assert "fern" in recalled.structured_content["context"]
    assert ana.get("status")["counts"]["messages"] == 1


def test_the_typescript_example_compiles_and_runs(served, ana, tmp_path):
    assert shutil.which("npm"), "This test needs Node.js 20 and npm."
    folder = shutil.copytree(
        ROOT / "examples" / "typescript", tmp_path / "example", ignore=shutil.ignore_patterns("node_modules")
    )
    env = os.environ | {"KGMEM_URL": served.url, "KGMEM_KEY": ana.key, "KGMEM_NAMESPACE": ana.namespace}
    env["REDOCLY_TELEMETRY"] = "off"
    run("npm", "install", "--ignore-scripts", cwd=folder, env=env)
    printed = run("npm", "start", cwd=folder, env=env)
    assert "Stored 2 messages.\nBest hit: The spare key is under the fern." in printed
    assert "Believes: user lives in Porto" in printed


def test_schemathesis_finds_no_500_and_no_reply_that_differs_from_the_description(served, ana, tmp_path):
    [id] = ana.add("I live in Porto.")["ids"]
    # Left to itself it would make up namespaces, and meet nothing but the key's refusal.
    (tmp_path / "schemathesis.toml").write_text(f'[parameters]\n"path.namespace" = "{ana.namespace}"\n')
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    run(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{served.url}/openapi.json", "--checks", checks),
        *("--header", f"Authorization: Bearer {ana.key}", "--phases", "fuzzing", "--seed", "1"),
        *("--max-examples", os.environ.get("KGMEM_FUZZ_EXAMPLES", "12"), "--request-timeout", "60"),
        *("--suppress-health-check", "all"),
        cwd=tmp_path,
    )
    changes = [event for event in served.events() if event.get("namespace") == ana.namespace]
    assert any(event.get("ids") not in (None, [], [id]) for event in changes)
    assert [event for event in served.events() if event["level"] == "error"] == []


@pytest.mark.long
def test_a_killed_worker_is_replaced_and_loses_no_write(service, server):
    figures = benchmark.load(service, server, duration=20, clients=8, namespaces=10)
    assert [figures[name] for name in ("lost", "stored_twice", "leaks", "errors")] == [0, 0, 0, 0]
    assert figures["writes"] and figures["own_marks"] and figures["workers_at_end"] == 2
