import socket

import pytest

from kgmem import InvalidInputError, Memory, UnavailableError
from kgmem.store import connection, schema
from tests.support import servers


def test_a_wrong_password_names_the_remedy(server):
    with pytest.raises(UnavailableError, match="NEO4J_PASSWORD"):
        Memory(uri=server["uri"], auth=("nobody", "wrong"))


def test_a_dead_server_names_the_remedy(monkeypatch):
    monkeypatch.setattr(connection, "RETRY_DELAYS", (0, 0))
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(UnavailableError, match="Cannot reach Neo4j"):
            Memory(uri=f"bolt://127.0.0.1:{reserved.getsockname()[1]}")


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
