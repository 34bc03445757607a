"""Commands that cover a whole local store: `server rebuild`, `export --all` and `restore --all`."""

import json

import pytest
from typer.testing import CliRunner

from kgmem import Memory, UnavailableError
from kgmem.interfaces.cli.app import app
from kgmem.interfaces.cli.backups import file_name
from kgmem.lifecycle.rebuild import rebuild
from kgmem.server import LocalServer, distribution
from kgmem.server.folder import Folder
from kgmem.server.replacement import Replacement
from kgmem.service.client import ServiceMemory
from tests.lifecycle.test_export import exported
from tests.support.embedders import StubEmbedder
from tests.support.servers import QUICK

NAMES = ["../x", "a/b", "Ana", "ana", "CON", "é" * 500, "."]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("whole")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(distribution, "JAVA_OPTIONS", (*distribution.JAVA_OPTIONS, *QUICK))
        patch.setenv("KGMEM_HOME", str(home))
        patch.setenv("KGMEM_SPACY_MODEL", "blank")
        yield home
    LocalServer(home).stop()


def kgmem(*arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def files_holding(home, word):
    return [path for path in home.rglob("*") if path.is_file() and word in path.read_bytes()]


@pytest.mark.slow
def test_a_rebuild_keeps_all_but_what_was_forgotten_and_refuses_writes_meanwhile(home):
    with ServiceMemory("kept", embedder=StubEmbedder()) as memory:
        secret, key = memory.keys.create("kept", "read")
        memory.configure(user_name="Noor")
        memory.add(
            ["I live in Porto.", "Bees need water. " * 300], session_id="s", at="2024-01-01T09:00+02:00"
        )
        memory.forget(message_id=memory.add("The code is zq81xyzzy. " * 9, session_id="s").ids[0])
        before = exported(memory)
        assert files_holding(home, b"zq81xyzzy")

        def write_meanwhile(*_):
            with pytest.raises(UnavailableError, match="being rebuilt"):
                memory.add("Meanwhile.", session_id="s")

        assert rebuild(LocalServer(home), write_meanwhile).nodes > 5
        assert files_holding(home, b"zq81xyzzy") == []
        assert not (home / "local-neo4j" / "rebuild").exists()
        assert memory.keys.verified(secret) == key
        assert (exported(memory), memory.status(check=True).problems) == (before, [])
        assert memory.recall("Porto", scope="session")[0].text == "I live in Porto."
        memory.forget(everything=True)


@pytest.mark.slow
def test_every_namespace_is_exported_and_restored_but_a_forgotten_one(home, tmp_path):
    with Memory(embedder=StubEmbedder()) as memory:
        for number, name in enumerate([*NAMES, "gone"]):
            memory.for_namespace(name).add(f"Note {number}", session_id="s")
        kgmem("export", "--all", tmp_path / "backup")
        memory.for_namespace("gone").forget(everything=True)
        assert kgmem("export", "--all", tmp_path / "backup")["unlisted"] == [file_name("gone")]
        assert [path.name for path in tmp_path.iterdir()] == ["backup"]

        before = {name: exported(memory.for_namespace(name)) for name in memory.namespaces()}
        for name in before:
            memory.for_namespace(name).forget(everything=True)
        # The command cannot load the stub, so the vectors are left pending.
        result = CliRunner().invoke(app, ["restore", "--all", str(tmp_path / "backup")])
        assert (result.exit_code, file_name("gone") in result.stderr) == (3, True)
        assert {name: exported(memory.for_namespace(name)) for name in memory.namespaces()} == before


@pytest.mark.parametrize(("steps", "kept"), [(0, "old"), (1, "new"), (2, "new")])
def test_wherever_a_rebuild_stops_one_whole_store_is_left(tmp_path, steps, kept):
    folder = Folder(tmp_path / "local-neo4j")
    folder.create()
    replacement = Replacement(folder)
    replacement.begin()
    for data, name in ((folder.data, "old"), (replacement.new.data, "new")):
        data.mkdir()
        (data / name).touch()
    for step in [replacement.commit, lambda: replacement.new.data.rename(folder.data)][:steps]:
        step()
    LocalServer(tmp_path).stop()
    assert [path.name for path in folder.data.iterdir()] == [kept]
    assert not (folder.path / "rebuild").exists()
