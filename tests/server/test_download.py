"""The jar download, against a Maven repository on loopback."""

import hashlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from kgmem.errors import UnavailableError
from kgmem.server import download
from kgmem.server.distribution import NEO4J
from tests.support.servers import long_term_support

JARS = {
    "org.example:core:1.0": ("/org/example/core/1.0/core-1.0.jar", b"core" * 20_000),
    "org.example:native:2.0:linux": ("/org/example/native/2.0/native-2.0-linux.jar", b"native" * 100),
}
CORE = JARS["org.example:core:1.0"][0]
WHOLE = {path.rsplit("/", 1)[1]: content for path, content in JARS.values()}


class Repository(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        content = dict(JARS.values())[self.path]
        fault = self.server.faults.pop(0) if self.path == CORE and self.server.faults else None
        if fault == "silent":
            self.server.closing.wait()
            return
        self.send_response({"absent": 404, "limited": 429}.get(fault, 200))
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write({"cut": content[:100], "altered": content.upper()}.get(fault, content))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("KGMEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(download, "PAUSE_SECONDS", 0)
    pins = tmp_path / "pins"
    pins.write_text(
        "".join(
            f"{hashlib.sha256(data).hexdigest()} {len(data)} {name}\n" for name, (_, data) in JARS.items()
        )
    )
    with ThreadingHTTPServer(("127.0.0.1", 0), Repository) as mock:
        mock.requests, mock.faults, mock.closing = [], [], threading.Event()
        mock.fetch = lambda: download.fetch(replace(NEO4J, jars=pins), f"http://127.0.0.1:{mock.server_port}")
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.closing.set()
        mock.shutdown()


def contents(library):
    return {path.name: path.read_bytes() for path in library.iterdir()}


def test_jars_are_fetched_once_and_announced_on_stderr_only(repository, capsys):
    assert contents(repository.fetch()) == WHOLE
    first = capsys.readouterr()
    repository.fetch()
    assert len(repository.requests) == len(JARS)
    assert (first.out, "Downloading Neo4j" in first.err) == ("", True)
    assert capsys.readouterr() == ("", "")


def test_clients_that_arrive_together_share_one_download(repository):
    with ThreadPoolExecutor(4) as pool:
        libraries = list(pool.map(lambda _: contents(repository.fetch()), range(4)))
    assert libraries == [WHOLE] * 4
    assert len(repository.requests) == len(JARS)


def test_a_passing_fault_is_retried(repository):
    repository.faults = ["cut", "altered"]
    assert contents(repository.fetch()) == WHOLE


def test_a_damaged_jar_alone_is_fetched_again(repository):
    library = repository.fetch()
    (library / "core-1.0.jar").write_bytes(WHOLE["core-1.0.jar"].upper())
    repository.requests.clear()
    assert contents(repository.fetch()) == WHOLE
    assert repository.requests == [CORE]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut", "Connection broken"), ("altered", "pinned checksum"), ("absent", "404"), ("limited", "429")],
)
def test_a_lasting_fault_names_its_cause_and_the_next_run_heals_it(repository, tmp_path, fault, cause):
    repository.faults = [fault] * download.ATTEMPTS
    with pytest.raises(UnavailableError, match=f"{cause}.*run again"):
        repository.fetch()
    assert not list(tmp_path.rglob("core-1.0.jar"))
    assert contents(repository.fetch()) == WHOLE
    assert not list(tmp_path.rglob("*.part"))


def test_a_silent_repository_is_given_up_on(repository, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.3)
    repository.faults = ["silent"]
    with pytest.raises(UnavailableError, match="nothing arrived"):
        repository.fetch()


def test_a_repository_that_is_down_is_an_error(repository):
    repository.shutdown()
    repository.server_close()
    with pytest.raises(UnavailableError, match="Check the network"):
        repository.fetch()


def test_a_cache_that_cannot_be_written_is_an_error(repository, tmp_path):
    (tmp_path / "cache").write_text("a file, not a folder")
    with pytest.raises(UnavailableError, match="KGMEM_CACHE"):
        repository.fetch()


@pytest.mark.parametrize("distribution", [NEO4J, long_term_support()], ids=lambda each: each.version)
def test_the_pinned_jars_are_of_their_release_and_can_share_a_folder(distribution):
    names = [jar.name for jar in download.read_pins(distribution.jars)]
    assert f"neo4j-{distribution.version}.jar" in names
    assert len(set(names)) == len(names)
