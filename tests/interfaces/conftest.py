import json
import os
import sys

import pytest
from typer.testing import CliRunner

from kgmem.interfaces.cli.app import app


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def pointed_at_server(server_env, monkeypatch):
    """A plain `Memory()`, here or in a subprocess, reaches the test server."""
    for name, value in server_env.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def tidy_server(pointed_at_server, shared_client):
    """For code that chooses its own namespaces: they are erased afterwards."""
    before = set(shared_client.namespaces())
    yield
    for name in set(shared_client.namespaces()) - before:
        shared_client.for_namespace(name).forget(everything=True)


class Command:
    """Runs `kgmem` in this process, and checks its exit code."""

    def __init__(self, *extra):
        self._extra = extra

    def __call__(self, *arguments, code=0, input=None, env=None):
        arguments = [*map(str, arguments), *self._extra]
        env = {"COLUMNS": "200", "FORCE_COLOR": None} | (env or {})
        result = CliRunner().invoke(app, arguments, input=input, env=env, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def error(self, *arguments, **options):
        """The one line that a failing command prints."""
        result = self(*arguments, code=1, **options)
        [line] = result.stderr.splitlines()
        assert line.startswith("Error: ")
        assert result.stdout == ""
        return line


@pytest.fixture
def bare():
    """The command with no namespace and no server chosen."""
    return Command()


@pytest.fixture
def kgmem(pointed_at_server, memory):
    """The command, on `memory`'s namespace."""
    return Command("--namespace", memory.namespace)


@pytest.fixture
def process(pointed_at_server):
    """The arguments of `subprocess.Popen` for the command."""
    return lambda *arguments: {"args": [sys.executable, "-m", "kgmem", *arguments], "env": dict(os.environ)}
