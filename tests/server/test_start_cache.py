"""The start cache and the server's settings, with a real Java."""

import os
import shutil
import time

import psutil
import pytest

from kgmem import InvalidInputError, Memory
from kgmem.server import LocalServer, start_cache, supervisor
from kgmem.server.distribution import NEO4J
from kgmem.server.download import fetch
from kgmem.server.folder import Folder, State
from kgmem.settings import cache_dir, server_idle_seconds, server_memory_mb
from tests.support.servers import connect


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """In a cache folder of its own, whose downloads are links to the real ones."""
    library, own = fetch(NEO4J), tmp_path / "cache"
    shutil.copytree(library, own / library.relative_to(cache_dir()), copy_function=os.symlink)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KGMEM_CACHE", own.name)
    monkeypatch.delenv("KGMEM_START_CACHE")
    return start_cache.StartCache(NEO4J, fetch(NEO4J))


@pytest.fixture
def orders(monkeypatch):
    ordered = []
    monkeypatch.setattr(supervisor, "orphan", lambda command, log: ordered.append(command))
    return ordered


@pytest.fixture
def local(tmp_path):
    server = LocalServer(tmp_path / "home")
    yield server
    server.stop()


def options_of(address):
    return psutil.Process(address.pid).cmdline()


def test_it_is_ordered_once_and_again_when_that_came_to_nothing(cache, orders, monkeypatch):
    cache.keep_ready()
    cache.keep_ready()
    assert (len(orders), cache.options) == (1, [])
    monkeypatch.setattr(start_cache, "RETRY_SECONDS", 0)
    cache.keep_ready()
    assert len(orders) == 2


def test_one_that_is_refused_twice_is_not_made_again_at_once(cache, orders):
    cache.path.parent.mkdir()
    for _ in range(2):
        cache.path.with_suffix(".tried").unlink(missing_ok=True)
        cache.path.touch()
        cache.discard()
        cache.keep_ready()
    assert len(orders) == 1


def test_making_one_clears_away_what_a_killed_rehearsal_left(cache, monkeypatch):
    def interrupted(home, distribution):
        raise KeyboardInterrupt

    monkeypatch.setattr(start_cache, "_give_way", lambda: None)
    (cache.path.parent / "scratch-abandoned" / "data").mkdir(parents=True)
    with pytest.raises(KeyboardInterrupt):
        cache.make(interrupted)
    assert list(cache.path.parent.glob("scratch-*")) == []


def test_it_can_be_turned_off(cache, orders, monkeypatch):
    monkeypatch.setenv("KGMEM_START_CACHE", "0")
    off = start_cache.StartCache(NEO4J, fetch(NEO4J))
    off.keep_ready()
    cache.path.parent.mkdir()
    cache.path.touch()
    assert (orders, off.options, bool(cache.options)) == ([], [], True)


def test_other_jars_get_another(cache):
    library = fetch(NEO4J)
    jar = min(library.iterdir(), key=os.path.getsize)
    content = jar.read_bytes()
    jar.unlink()
    jar.write_bytes(content)
    assert start_cache.StartCache(NEO4J, library).path != cache.path


@pytest.mark.slow
def test_a_start_survives_one_that_is_no_cache_and_takes_its_settings(cache, orders, local, monkeypatch):
    monkeypatch.setenv("KGMEM_SERVER_MEMORY", "2g")
    monkeypatch.setenv("KGMEM_SERVER_IDLE", "1")
    cache.path.parent.mkdir()
    cache.path.write_bytes(b"not a cache")
    lease = local.acquire()
    address = lease.address
    assert (cache.path.exists(), len(orders)) == (False, 1)
    assert "-Xmx1024m" in options_of(address)
    with connect({"uri": address.uri, "auth": (address.username, address.password)}) as driver:
        shown = driver.execute_query("SHOW SETTINGS 'server.memory.pagecache.size' YIELD value")
    assert shown.records[0]["value"] == "1.00GiB"
    lease.release()
    assert supervisor.has_ended(psutil.Process(address.pid), 60)


@pytest.mark.slow
@pytest.mark.long
def test_it_is_made_in_the_background_used_and_dropped_when_damaged(cache, local, monkeypatch):
    assert not set(options_of(local.start())) & set(start_cache._using(cache.path))
    local.stop()
    deadline = time.monotonic() + 1200
    while not cache.options:
        assert time.monotonic() < deadline
        time.sleep(1)

    monkeypatch.setenv("KGMEM_SERVER_MEMORY", "8g")  # not the heap that it was made with
    assert set(cache.options) < set(options_of(local.start()))
    local.stop()

    monkeypatch.setattr(supervisor, "orphan", lambda command, log: None)
    cache.path.chmod(0o600)
    with cache.path.open("r+b") as file:
        file.seek(cache.path.stat().st_size // 2)
        file.write(bytes(range(256)) * 64)
    local.start()
    assert not cache.path.exists()


@pytest.mark.parametrize(("text", "megabytes"), [("", 1280), ("4g", 4096), ("1.5 GB", 1536), ("2000M", 2000)])
def test_memory_is_read_as_people_write_it(monkeypatch, text, megabytes):
    monkeypatch.setenv("KGMEM_SERVER_MEMORY", text)
    assert server_memory_mb() == megabytes


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("KGMEM_SERVER_MEMORY", "4"),
        ("KGMEM_SERVER_MEMORY", "512m"),
        ("KGMEM_SERVER_IDLE", "0"),
        ("KGMEM_SERVER_IDLE", "soon"),
    ],
)
def test_a_bad_setting_is_named_before_anything_starts(tmp_path, monkeypatch, name, text):
    assert server_idle_seconds() == 900
    monkeypatch.setenv(name, text)
    with pytest.raises(InvalidInputError, match=f"{name} must be .* not '{text}'"):
        Memory(home=tmp_path)
    assert LocalServer(tmp_path).status() is None


def test_more_memory_than_the_machine_has_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("KGMEM_SERVER_MEMORY", "900000g")
    with pytest.raises(InvalidInputError, match="KGMEM_SERVER_MEMORY must be less than this machine's"):
        Memory(home=tmp_path)


def test_a_store_that_has_outgrown_its_servers_memory_is_noted(tmp_path, monkeypatch):
    monkeypatch.setattr("kgmem.server.local.machine_mb", lambda: 16_000)
    folder = Folder(tmp_path / "local-neo4j")
    store = folder.data / "databases" / "neo4j"
    store.mkdir(parents=True)
    with (store / "sparse").open("wb") as file:
        file.truncate(1500 * 2**20)
    [note] = LocalServer(tmp_path).notes()
    assert "KGMEM_SERVER_MEMORY=4g" in note
    folder.write_state(State(memory_mb=4096))
    assert list(LocalServer(tmp_path).notes()) == []
