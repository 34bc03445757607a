"""Other platforms' ways, simulated, and the limit on each wait. Nothing here starts Neo4j."""

import importlib
import mimetypes
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import typer
import yaml
from filelock import FileLock

from kgmem import UnavailableError
from kgmem.models.embedders import hub
from kgmem.server import LocalServer, download, local, locks, startup, supervisor
from kgmem.server.distribution import NEO4J, Distribution
from kgmem.server.folder import Folder

COMPOSE = Path(__file__).parents[2] / "docker" / "compose.yaml"


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path.resolve() / "local-neo4j")
    folder.create()
    return folder


def test_a_command_line_that_macos_cannot_give_is_passed_over(tmp_path, folder, monkeypatch):
    own_command_line = psutil.Process.cmdline

    def cmdline(process):
        if process.pid != os.getpid():
            raise SystemError("<built-in function proc_cmdline> returned a result with an exception set")
        return [*own_command_line(process), "--the-mark"]

    monkeypatch.setattr(psutil.Process, "cmdline", cmdline)
    assert supervisor.find("--the-mark").pid == os.getpid()
    assert LocalServer(tmp_path).stop() is False


@pytest.mark.parametrize("job_allows_it", [True, False])
def test_the_supervisor_leaves_its_clients_job_where_windows_allows_that(monkeypatch, job_allows_it):
    def popen(command, *, creationflags, **_):
        if creationflags & supervisor.OUT_OF_JOB and not job_allows_it:
            raise PermissionError("Access is denied")
        return creationflags

    monkeypatch.setattr(supervisor, "OUT_OF_JOB", 0x01000000)
    monkeypatch.setattr(subprocess, "Popen", popen)
    assert bool(supervisor.start_apart(["supervisor"]) & supervisor.OUT_OF_JOB) == job_allows_it


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_the_explorers_files_have_their_types_whatever_the_registry_says(monkeypatch):
    from starlette.testclient import TestClient

    from kgmem.interfaces import web
    from kgmem.interfaces.web.app import create_app

    mimetypes.init()
    for suffix in (".js", ".css", ".html", ".svg"):
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")
    assert mimetypes.guess_type("app.js")[0] == "text/plain"
    files = Path(web.__file__).with_name("static").iterdir()
    paths = ["/", "/dagre.js", *(f"/static/{file.name}" for file in files if file.is_file())]
    with TestClient(create_app(None), base_url="http://127.0.0.1") as client:
        types = {path: client.get(path).headers["Content-Type"].partition(";")[0] for path in paths}
    assert (types["/"], types["/dagre.js"]) == ("text/html", "text/javascript")
    assert not {"text/plain", "application/json"} & set(types.values())


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
@pytest.mark.parametrize(
    ("password", "taken"),
    [
        ("choose-a-password", True),
        ("p$ss w0rd*", True),
        ("Zk4m/Q9vTx2", False),
        ("short", False),
        ("-12345678", False),
    ],
)
def test_compose_refuses_a_password_that_the_image_cannot_take(password, taken):
    services = yaml.safe_load(COMPOSE.read_text())["services"]
    command = [part.replace("$$", "$") for part in services["check-password"]["entrypoint"]]
    done = subprocess.run(command, env=os.environ | {"PASSWORD": password}, capture_output=True, text=True)
    assert (done.returncode == 0, "NEO4J_PASSWORD" not in done.stderr) == (taken, taken)
    assert services["neo4j"]["depends_on"]["check-password"]["condition"] == "service_completed_successfully"


@pytest.mark.parametrize(
    ("fetch", "doing"),
    [
        (lambda: hub.fetch("some/model"), "downloading some/model"),
        (lambda: download.fetch(NEO4J), "downloading Neo4j"),
    ],
)
def test_a_download_that_another_process_holds_up_is_named(tmp_path, monkeypatch, fetch, doing):
    really_held = locks.held

    def held_by_another(path, *args, **options):
        path.parent.mkdir(parents=True, exist_ok=True)
        others.append(FileLock(path).acquire())
        return really_held(path, *args, **options)

    others = []
    monkeypatch.setenv("KGMEM_CACHE", str(tmp_path))
    monkeypatch.setattr(locks, "DOWNLOAD_SECONDS", 0.05)
    monkeypatch.setattr(locks, "held", held_by_another)
    with pytest.raises(UnavailableError, match=f"^Another process has been {doing} for over 0.05 seconds"):
        fetch()
    others[0].lock.release()


@pytest.mark.slow
def test_a_silent_hub_is_given_up_on(tmp_path):
    code = "from kgmem.models.embedders import hub; hub.SILENCE_SECONDS = 0.2; hub.fetch('some/model')"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "KGMEM_CACHE": str(tmp_path),
        }
        done = subprocess.run(
            [sys.executable, "-c", code],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=120,
        )
    assert "from the Hugging Face hub: timed out" in done.stderr.splitlines()[-1]


def test_a_rebuild_that_another_process_holds_up_is_named(tmp_path, folder, monkeypatch):
    folder.password.write_text("secret")
    monkeypatch.setattr(local, "GLANCE_SECONDS", 0.05)
    with FileLock(folder.rebuild_lock), pytest.raises(UnavailableError, match=r"^Another process"):
        LocalServer(tmp_path).replacing_store().__enter__()


@pytest.mark.skipif(sys.platform == "win32", reason="needs flock")
def test_a_supervisor_that_keeps_clients_out_is_named(tmp_path, folder, monkeypatch):
    monkeypatch.setattr(supervisor, "JOIN_SECONDS", 0.05)
    with supervisor.shut_out_clients(folder.path), pytest.raises(UnavailableError, match="kept clients out"):
        LocalServer(tmp_path).acquire()


@pytest.fixture
def hanging(tmp_path):
    program = tmp_path / "hanging"
    program.write_text("#!/bin/sh\nexec sleep 60\n")
    program.chmod(0o700)
    return str(program)


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_java_or_a_supervisor_that_hangs_is_named(tmp_path, folder, hanging, monkeypatch):
    monkeypatch.setattr(startup, "fetch", lambda _: tmp_path)
    monkeypatch.setattr(Distribution, "java_command", lambda *_: [hanging])
    monkeypatch.setattr(startup, "START_SECONDS", 0.05)
    with pytest.raises(UnavailableError, match=r"had not set its password after 0\.05 seconds"):
        LocalServer(tmp_path).acquire()

    folder.users.mkdir(parents=True)
    monkeypatch.setattr(sys, "executable", hanging)
    monkeypatch.setattr(supervisor, "LAUNCH_SECONDS", 0.05)
    with pytest.raises(UnavailableError, match=r"supervisor had not started after 0\.05 seconds"):
        LocalServer(tmp_path).acquire()


@pytest.mark.parametrize(
    ("command", "expands"), [("recall", False), ("answer", False), ("add", False), ("ingest", True)]
)
def test_on_windows_only_paths_are_expanded(monkeypatch, command, expands):
    cli = importlib.import_module("kgmem.interfaces.cli")
    asked = {}
    monkeypatch.setattr(sys, "argv", ["kgmem", command, "$HOME *"])
    monkeypatch.setattr(cli.gc, "freeze", lambda: None)
    monkeypatch.setattr(typer.Typer, "__call__", lambda _, **options: asked.update(options))
    cli.main()
    assert asked["windows_expand_args"] is expands
