"""What each release stored must open, whole, in this one. scripts/save_release.py made the files."""

import base64
import gzip
import json
from datetime import datetime
from pathlib import Path

import pytest

from kgmem import Memory, Message, Session
from tests.support import servers

each_release = pytest.mark.parametrize(
    "release", sorted(Path(__file__).with_name("releases").iterdir()), ids=lambda path: path.name
)

LOAD = """
UNWIND $nodes AS node
CREATE (n:$(node.labels)) SET n = node.properties
WITH collect(n) AS nodes
UNWIND $relationships AS given
WITH given, nodes[given.start] AS a, nodes[given.end] AS b
CREATE (a)-[r:$(given.type)]->(b) SET r = given.properties
"""


def untagged(value):
    if value.keys() == {"datetime"}:
        return datetime.fromisoformat(value["datetime"])
    return base64.b64decode(value["bytes"]) if value.keys() == {"bytes"} else value


def assert_whole(memory):
    assert memory.status(check=True).problems == []
    porto, call, long = memory.messages("winter")
    assert (porto.at.isoformat(), porto.metadata) == ("2024-01-10T09:00:00+02:00", {"via": ["phone"]})
    assert call.tool_calls[0]["function"]["name"] == "weather"
    assert {s.id for s in memory.sessions()} == {"winter", "summer", "undated", "bees"}
    assert [document.text for document in memory.documents()] == ["Glass goes on Fridays."]
    assert [fact.value for fact in memory.facts()] == ["bees", "Ghent", "900"]
    assert [fact.value for fact in memory.facts(as_of="2020-06-01")] == ["3"]
    assert memory.facts("Tavi", include_retracted=True)[0].reason == "It is rented."

    assert memory.recall("something to keep dry, with a pattern: tartan")[0].id == long.id
    assert "summary" in [hit.kind for hit in memory.recall("hives")]
    hits = {hit.id: hit for hit in memory.recall("Does Noor live in Porto?")}
    assert memory.get(hits["porto"].outdated_by).value == "Ghent"
    assert "SIMILAR_TO" in [neighbour.relationship for neighbour in memory.neighbours("porto")]

    again = [
        Session(id="undated", messages=["My rent is 900."]),
        Session(id="winter", messages=[Message(id="secret", text="To be forgotten.")]),
    ]
    assert memory.ingest(again).ids == ()
    memory.add("I moved to Oslo.", session_id="summer")
    [home] = memory.facts("Noor", predicate="lives_in")
    assert [fact.value for fact in memory.history(home.id)] == ["Porto", "Ghent", "Oslo"]


@each_release
def test_its_export_restores(memory, release):
    memory.restore(release / "export.jsonl")
    assert_whole(memory)


@pytest.mark.slow
@each_release
def test_its_store_opens(blank_server, release):
    store = json.loads(gzip.decompress((release / "store.json.gz").read_bytes()), object_hook=untagged)
    places = {node["id"]: place for place, node in enumerate(store["nodes"])}
    links = [r | {"start": places[r["start"]], "end": places[r["end"]]} for r in store["relationships"]]
    with servers.connect(blank_server) as driver:
        for statement in store["constraints"] + store["indexes"]:
            driver.execute_query(f"CYPHER 25 {statement}")
        driver.execute_query("CALL db.awaitIndexes()")
        driver.execute_query(LOAD, nodes=store["nodes"], relationships=links)
    with Memory("saved", **blank_server) as memory:
        assert_whole(memory)
