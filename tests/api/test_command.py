import json
import socket

from typer.testing import CliRunner

from kgmem.interfaces.cli.app import app
from kgmem.service.client import ServiceMemory
from tests.api.support import environment_for
from tests.support import servers


def kgmem(server, *arguments, code=0):
    result = CliRunner().invoke(
        app, list(map(str, arguments)), env=environment_for(server) | {"COLUMNS": "200"}
    )
    assert result.exit_code == code, result.output
    return result


def test_keys_are_made_listed_and_revoked(server, service, tenant):
    def made(*flags):
        return json.loads(kgmem(server, "api", "key", "create", "-n", f"{tenant}/*", *flags, "--json").stdout)

    permissions = [made(*flags)["permission"] for flags in ((), ("--read-only",), ("--allow-erase",))]
    assert permissions == ["write", "read", "erase"]
    secret = kgmem(server, "api", "key", "create", "-n", tenant, "--name", "billing").stdout.strip()
    key = service.keys.verified(secret)
    kgmem(server, "api", "key", "revoke", secret)
    assert service.keys.verified(secret) is None

    listed = kgmem(server, "api", "key", "list", "--json").stdout
    [shown] = [each for each in json.loads(listed)["keys"] if each["id"] == key.id]
    assert (shown["namespace"], shown["name"], bool(shown["revoked_at"])) == (tenant, "billing", True)
    assert key.hash not in listed


def test_mistakes_are_refused_in_one_line(server):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        mistakes = {
            "only end a pattern": ("key", "create", "-n", "*/ana"),
            "is empty": ("key", "create", "-n", " "),
            "not both": ("key", "create", "-n", "a", "--read-only", "--allow-erase"),
            "no such key": ("key", "revoke", "nobody"),
            "--host is empty": ("serve", "--host", ""),
            "cannot listen": ("serve", "--port", taken.getsockname()[1]),
            "No LLM is set": ("serve", "--port", 0, "--extractor", "llm"),
        }
        for cause, arguments in mistakes.items():
            [line] = kgmem(server, "api", *arguments, code=1).stderr.splitlines()
            assert cause in line


def test_keys_and_revocations_go_through_a_backup(blank_server, tmp_path):
    with ServiceMemory(**blank_server) as memory:
        (kept, key), (revoked, _) = memory.keys.create("acme/*", "read"), memory.keys.create("*", "erase")
        memory.keys.revoke(revoked)
    kgmem(blank_server, "export", "--all", tmp_path)
    assert kept not in (tmp_path / "api-keys.json").read_text()
    servers.wipe(blank_server)
    kgmem(blank_server, "restore", "--all", tmp_path)
    with ServiceMemory(**blank_server) as memory:
        assert (memory.keys.verified(kept), memory.keys.verified(revoked)) == (key, None)
    (tmp_path / "api-keys.json").write_text('[{"id": 1}]')
    assert "api-keys.json" in kgmem(blank_server, "restore", "--all", tmp_path, code=1).stderr
