import errno
import shutil
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import closing, suppress

import pytest

from kgmem import InvalidInputError, Memory, UnavailableError
from kgmem.store import connection, schema
from tests.support import servers
from tests.support.proxy import Proxy


def test_a_wrong_password_names_the_remedy(server):
    with pytest.raises(UnavailableError, match="NEO4J_PASSWORD"):
        Memory(uri=server["uri"], auth=("nobody", "wrong"))


def test_a_dead_server_names_the_remedy(monkeypatch):
    monkeypatch.setattr(connection, "QUICK_RETRY_SECONDS", 0)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="Cannot reach Neo4j"):
            Memory(uri=f"bolt://127.0.0.1:{reserved.getsockname()[1]}")


@pytest.mark.parametrize("scheme", ["bolt+s", "neo4j+s"])
@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_bad_certificate_is_named_at_once(scheme, tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout key.pem -out cert.pem"
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    handshakes = []

    def shake_hands(client, *_):
        handshakes.append(client)
        with suppress(OSError):
            context.wrap_socket(client, server_side=True).close()

    with socketserver.TCPServer(("127.0.0.1", 0), shake_hands) as untrusted:
        threading.Thread(target=untrusted.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(UnavailableError, match=r"certificate .* not trusted: self.signed"):
            Memory(uri=f"{scheme}://127.0.0.1:{untrusted.server_address[1]}")
        untrusted.shutdown()
    assert len(handshakes) == 1


def test_a_server_without_encryption_is_named(server, monkeypatch):
    monkeypatch.setattr(connection, "QUICK_RETRY_SECONDS", 0)
    with pytest.raises(UnavailableError, match="encryption"):
        Memory(uri=server["uri"].replace("://", "+ssc://"), auth=server["auth"])


def bolt_failure(code, message):
    """Bolt's FAILURE for a statement, and IGNORED for the request of its rows."""
    fields = ["neo4j_code", code, "message", message, "gql_status", "42NFF", "description", message]
    body = b"\xb1\x7f\xa4" + b"".join(b"\xd0" + bytes([len(text)]) + text.encode() for text in fields)
    return len(body).to_bytes(2) + body + b"\0\0" + b"\0\2\xb0\x7e\0\0"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("Security.Forbidden", "lacks a privilege"),
        ("Security.CredentialsExpired", "password changed"),
        ("General.WriteOnReadOnlyAccessDatabase", "takes no writes"),
        ("Transaction.TransactionTimedOut", "time limit of its own"),
    ],
)
def test_a_refusal_is_named(server, code, cause):
    """Community has no roles, so the proxy answers as Enterprise would."""

    def refuse(data):
        return b"'refused'" in data and bolt_failure(f"Neo.ClientError.{code}", "Not allowed.")

    with Proxy(server, refuse) as proxy, closing(database_at(proxy.server)) as database:
        with pytest.raises(UnavailableError, match=cause) as raised:
            database.execute("RETURN 'refused'")
        assert "disk" not in str(raised.value)


def database_at(server):
    return connection.Database(lambda: connection.Endpoint(**server), None)


def test_a_writes_own_os_error_is_not_blamed_on_the_server(server):
    def fill_the_disk(run):
        run("RETURN 1", {})
        raise OSError(errno.ENOSPC, "No space left on device")

    with closing(database_at(server)) as database, pytest.raises(OSError, match="No space"):
        database.write(fill_the_disk)


def test_a_short_call_takes_only_its_own_round_trips(server, monkeypatch):
    monkeypatch.setenv("KGMEM_TIMEOUT", "600")  # so that a starved call still counts as short
    with Proxy(server) as proxy, closing(database_at(proxy.server)) as database:
        database.read("RETURN 1")
        proxy.requests = 0
        database.read("RETURN 1")
        assert proxy.requests == 1
        database.execute("RETURN 1")
        assert proxy.requests == 1 + len(["begin", "run", "commit"])


@pytest.mark.parametrize("value", ["soon", "0", "-5", "nan", "inf"])
def test_a_bad_timeout_is_refused(value, monkeypatch):
    monkeypatch.setenv("KGMEM_TIMEOUT", value)
    with pytest.raises(InvalidInputError, match="KGMEM_TIMEOUT"):
        Memory()


def test_a_bad_address_or_database_is_named(server):
    with pytest.raises(InvalidInputError, match="address"):
        Memory(uri="localhost:7687")
    with pytest.raises(UnavailableError, match="no database 'nothing'"):
        Memory(**server, database="nothing")


def test_an_old_server_is_refused():
    class Old:
        uri = "bolt://old"

        def read(self, text):
            return [{"version": "5.9.0"}]

    with pytest.raises(UnavailableError, match=r"5\.9\.0 .* too old"):
        schema.server_of(Old())


def test_production_can_forbid_the_local_server(monkeypatch):
    monkeypatch.setenv("KGMEM_LOCAL_SERVER", "0")
    with pytest.raises(UnavailableError, match="NEO4J_URI"):
        Memory()


def test_the_environment_names_a_server_and_nothing_is_started(server_env, monkeypatch, tmp_path):
    for name, value in (server_env | {"KGMEM_HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    with Memory() as memory:
        assert memory.status().server["uri"] == server_env["NEO4J_URI"]
    assert list(tmp_path.iterdir()) == []


def test_only_what_a_client_opened_is_closed(server):
    with servers.connect(server) as driver:
        with Memory(driver=driver) as memory:
            memory.for_namespace("handle").close()
            assert memory.for_namespace("handle").messages() == []
        with pytest.raises(InvalidInputError, match="closed"):
            memory.messages()
        assert driver.execute_query("RETURN 1").records[0][0] == 1


def test_another_tools_nodes_are_neither_read_nor_constrained_nor_deleted(memory, cypher):
    theirs = {"namespace": memory.namespace, "id": "s", "name": "Tavi", "text": "Tavi", "session_id": "s"}
    cypher("UNWIND [1, 2] AS _ CREATE (:Entity $p), (:Message $p), (:Session $p)", p=theirs)
    [id] = memory.add("Tavi repairs bikes.", session_id="s").ids
    assert (
        [hit.id for hit in memory.recall("Tavi", scope="session")]
        == [m.id for m in memory.messages()]
        == [id]
    )
    assert memory.status(check=True).ok
    memory.forget(everything=True)
    left = "MATCH (n:Entity|Message|Session {namespace: $ns}) DELETE n RETURN count(*) AS n"
    assert cypher(left, ns=memory.namespace) == [{"n": 6}]
    hung_on = cypher(
        "SHOW INDEXES YIELD name, labelsOrTypes WHERE name STARTS WITH 'kgmem' RETURN labelsOrTypes"
    )
    assert all(label.startswith("Kgmem") for row in hung_on for label in row["labelsOrTypes"])
