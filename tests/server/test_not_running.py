"""A home whose server is not running. Nothing here starts one."""

import json
import os
import socket

import pytest

from kgmem.errors import InvalidInputError, UnavailableError
from kgmem.server import LocalServer, ports
from kgmem.server.distribution import environment
from kgmem.server.folder import Folder


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "local-neo4j")
    folder.create()
    return folder


def test_asking_about_a_home_does_not_create_it(tmp_path):
    server = LocalServer(tmp_path / "home")
    assert (server.status(), server.stop(), server.logs(10)) == (None, False, "")
    assert not (tmp_path / "home").exists()


def test_another_program_with_the_recorded_pid_and_port_is_neither_trusted_nor_stopped(tmp_path, folder):
    with socket.create_server(("127.0.0.1", 0)) as other:
        folder.state.write_text(json.dumps({"pid": os.getpid(), "bolt_port": other.getsockname()[1]}))
        assert LocalServer(tmp_path).status() is None
        assert LocalServer(tmp_path).stop() is False


@pytest.mark.parametrize(
    "text", ["", "{", "7", "null", '{"pid": "x"}', '{"pid": -1}', '{"pid": 1e30}', '{"other": 1}']
)
def test_a_damaged_state_file_means_not_running(tmp_path, folder, text):
    folder.state.write_text(text)
    assert LocalServer(tmp_path).status() is None


def test_logs_run_on_from_the_previous_start(tmp_path, folder):
    folder.previous_log.write_bytes(b"one\ntwo\n")
    folder.log.write_bytes(b"three \xff\n")
    assert LocalServer(tmp_path).logs(2) == "two\nthree \ufffd"
    with pytest.raises(InvalidInputError, match="at least 1"):
        LocalServer(tmp_path).logs(0)


def test_a_home_that_is_a_file_is_an_error(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UnavailableError, match="KGMEM_HOME"):
        LocalServer(tmp_path / "file").acquire()


def test_a_port_is_kept_only_while_it_is_free():
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        assert ports.choose(port) != port
    assert ports.choose(port) == port


def test_settings_meant_for_another_java_or_neo4j_do_not_reach_the_server(tmp_path, monkeypatch):
    foreign = {"NEO4J_CONF": "elsewhere", "JAVA_TOOL_OPTIONS": "-Xmx1m", "_JAVA_OPTIONS": "-Xmx1m"}
    for name, value in foreign.items():
        monkeypatch.setenv(name, value)
    assert not foreign.keys() & environment(tmp_path).keys()
