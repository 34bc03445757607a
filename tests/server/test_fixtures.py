"""What other tests rely on the fixtures for."""

import os

import platformdirs

from kgmem.settings import home_dir
from tests.support.servers import connect, wipe


def test_the_users_own_store_is_out_of_reach():
    assert not [name for name in os.environ if name.startswith("NEO4J_")]
    assert home_dir() != platformdirs.user_data_path("kgmem").resolve()


def test_the_server_is_the_release_asked_for(cypher, pytestconfig):
    [row] = cypher("CALL dbms.components() YIELD name, versions WHERE name = 'Neo4j Kernel' RETURN versions")
    assert row["versions"] == [{"current": "2026.08.1", "5.26": "5.26.30"}[pytestconfig.getoption("neo4j")]]


def test_a_wipe_leaves_no_data_and_no_schema(blank_server):
    with connect(blank_server) as driver:
        driver.execute_query("CREATE CONSTRAINT FOR (n:Thing) REQUIRE n.id IS UNIQUE")
        driver.execute_query("CREATE FULLTEXT INDEX words FOR (n:Thing) ON EACH [n.text]")
        driver.execute_query("CREATE (:Thing {id: 1})-[:NEAR]->(:Thing {id: 2})")
        wipe(blank_server)
        assert driver.execute_query("MATCH (n) RETURN n").records == []
        assert driver.execute_query("SHOW CONSTRAINTS").records == []
        assert {row["type"] for row in driver.execute_query("SHOW INDEXES").records} == {"LOOKUP"}
