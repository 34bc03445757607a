from dataclasses import dataclass
from pathlib import Path

import pytest

from kgmem import Memory
from kgmem.server import LocalServer, distribution
from tests.support.embedders import StubEmbedder
from tests.support.servers import QUICK


@dataclass
class Victim:
    """A local server that the tests may kill."""

    home: Path
    embedder: str = "stub"

    def open(self, namespace, **options):
        options = {"embedder": StubEmbedder(self.embedder), "extractor": "none"} | options
        return Memory(namespace, home=self.home, **options)

    def address(self):
        """For a client that must not start the server again."""
        address = LocalServer(self.home).start()
        return {"uri": address.uri, "auth": (address.username, address.password)}

    def kill(self):
        server = LocalServer(self.home)
        server.kill()
        assert server.status() is None


@pytest.fixture(autouse=True)
def quick_restarts(monkeypatch):
    """Here the client starts the server itself, and so cannot be handed the tests' distribution."""
    monkeypatch.setattr(distribution, "JAVA_OPTIONS", (*distribution.JAVA_OPTIONS, *QUICK))


@pytest.fixture(scope="package")
def victim(tmp_path_factory):
    victim = Victim(tmp_path_factory.mktemp("victim"))
    yield victim
    LocalServer(victim.home).stop()


def pytest_terminal_summary(terminalreporter):
    kills = []
    for report in terminalreporter.stats.get("passed", ()):
        kills += [value for name, value in report.user_properties if name == "killed"]
    if kills:
        terminalreporter.write_line(
            f"{len(kills)} kills lost nothing; {kills.count('server')} of them took the server too."
        )
