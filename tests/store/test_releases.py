"""What each release stored must open, whole, in this one. scripts/save_release.py made the files."""

import base64
import gzip
import io
import json
from datetime import datetime
from pathlib import Path

import pytest

from kgmem import Memory, Message, Session
from kgmem.lifecycle import upgrade
from tests.support import servers

FIRST = Path(__file__).with_name("releases") / "0.1.0"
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


def load(release, blank_server):
    store = json.loads(gzip.decompress((release / "store.json.gz").read_bytes()), object_hook=untagged)
    places = {node["id"]: place for place, node in enumerate(store["nodes"])}
    links = [r | {"start": places[r["start"]], "end": places[r["end"]]} for r in store["relationships"]]
    with servers.connect(blank_server) as driver:
        for statement in store["constraints"] + store["indexes"]:
            driver.execute_query(f"CYPHER 25 {statement}")
        driver.execute_query("CALL db.awaitIndexes()")
        driver.execute_query(LOAD, nodes=store["nodes"], relationships=links)


@pytest.mark.slow
@each_release
def test_its_store_opens(blank_server, release):
    load(release, blank_server)
    with Memory("saved", **blank_server) as memory:
        assert_whole(memory)


@pytest.mark.slow
def test_an_upgrade_from_the_first_release_resumes_and_runs_beside_reads_and_writes(
    blank_server, monkeypatch
):
    load(FIRST, blank_server)
    monkeypatch.setattr(upgrade, "ITEMS_A_PAGE", 3)
    with servers.connect(blank_server) as driver:  # so that only the upgrade can make it found by keyword
        driver.execute_query("MATCH (n:Document) SET n.terms = 'stale'")

    with Memory("saved", **blank_server) as memory:

        def by_keyword():
            return [hit.kind for hit in memory.recall("glass") if hit.signals.get("coverage")]

        def stop(label, done, total):
            raise KeyboardInterrupt

        def work_beside(label, done, total):
            pages.append(done)
            assert memory.recall("Porto")
            memory.add("Fine.", session_id="beside")

        status = memory.status()
        assert (status.ok, len(status.notes), by_keyword()) == (True, 2, [])
        with pytest.raises(KeyboardInterrupt):
            memory.extract(progress=stop)
        assert "to finish" in memory.status().notes[0]
        pages = []
        memory.extract(progress=work_beside)

        [note] = memory.status().notes
        assert ("--redo" in note, len(pages) > 1, by_keyword()) == (True, True, ["document"])
        memory.forget(session_id="beside")
        assert_whole(memory)


def test_the_first_releases_messages_get_their_statements_when_read_again(memory):
    text = (FIRST / "export.jsonl").read_text("utf-8").replace("My rent is 900.", "I opened a bakery in May.")
    memory.restore(io.StringIO(text))
    [note] = memory.status().notes
    assert "extract --redo" in note
    assert memory.facts(predicate="statement") == []

    memory.extract(redo=True)
    assert "I opened a bakery in May" in [f.value.rstrip(".") for f in memory.facts(predicate="statement")]
    assert memory.facts("Tavi", include_retracted=True)[0].reason == "It is rented."
    assert memory.status(check=True).notes == []


def test_a_new_namespace_and_its_restored_copy_need_no_upgrade(memory):
    memory.add("Hello.", session_id="s")
    file, copy = io.BytesIO(), memory.for_namespace(memory.namespace + "-copy")
    memory.export(file)
    copy.restore(io.BytesIO(file.getvalue()))
    assert (memory.status().notes, copy.status().notes) == ([], [])
