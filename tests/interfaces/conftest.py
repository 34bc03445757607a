import json
import os
import sys
import uuid

import pytest
from typer.testing import CliRunner

from kgmem import Memory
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
def own_namespaces(pointed_at_server, monkeypatch):
    """For code that chooses its own namespaces: each name gets a suffix that no other test has."""
    suffix, bind = f"~{uuid.uuid4().hex[:8]}", Memory._bind

    def own(name):
        return name.removesuffix(suffix) + suffix

    def bind_own(self, namespace, shared):
        bind(self, namespace, shared)
        bind(self, own(self.namespace), [own(name) for name in self.shared])

    monkeypatch.setattr(Memory, "_bind", bind_own)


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
