"""Saves what every later release must keep working. Run it once: `python -m scripts.save_release 0.1.0`.

tests/store/releases gets a small store, node by node with its schema, and its export. tests/releases gets the
public surface and the weights files.
"""

import base64
import gzip
import json
import shutil
import sys
import tempfile
import uuid
from pathlib import Path
from typing import Any

import neo4j

from benchmarks.common import ROOT, scratch_server
from kgmem import Claim, Document, Excerpt, Extraction, Memory, Session
from tests.support import replies, surface


class Summariser:
    def extract(self, excerpt: Excerpt) -> Extraction:
        [first] = excerpt.messages
        claim = Claim(subject="Ilse", predicate="keeps", value="bees", sources=[first.id])
        return Extraction(claims=[claim], summary="About Ilse's hives.")


def fill(memory: Memory, with_summaries: Memory) -> None:
    memory.configure(user_name="Noor", stored_links=True)
    call = {"id": "c", "type": "function", "function": {"name": "weather", "arguments": "{}"}}
    turns = [
        {"role": "user", "id": "porto", "content": "I live in Porto.", "metadata": {"via": ["phone"]}},
        {"role": "assistant", "id": "call", "content": None, "tool_calls": [call]},
        {"role": "user", "id": "secret", "content": "To be forgotten."},
        {
            "role": "assistant",
            "id": "long",
            "content": "It rains a lot. " * 70 + "Bring the tartan umbrella.",
        },
    ]
    memory.add(turns, session_id="winter", at="2024-01-10T09:00+02:00")
    memory.add(
        {"role": "user", "id": "ghent", "content": "I moved to Ghent."}, session_id="summer", at="2024-06-01"
    )
    memory.ingest(
        [
            Session(id="undated", messages=["My rent is 900."]),
            Document(id="bins", text="Glass goes on Fridays."),
        ]
    )
    memory.retract(memory.assert_fact("Tavi", "owns", "a van").id, reason="It is rented.")
    memory.end_fact(
        memory.assert_fact("Tavi", "desk", 3, exclusive=True, valid_from="2020-01-01").id, at="2021-01-01"
    )
    memory.forget(message_id="secret")
    with_summaries.add("Ilse has three hives.", session_id="bees", at="2024-07-01")


def tagged(value: object) -> dict[str, str]:
    if isinstance(value, neo4j.time.DateTime):
        return {"datetime": value.iso_format()}
    assert isinstance(value, bytes | bytearray)
    return {"bytes": base64.b64encode(value).decode()}


def save_store(folder: Path, server: dict[str, Any]) -> None:
    with (
        neo4j.GraphDatabase.driver(**server) as driver,
        Memory("saved", driver=driver) as memory,
        Memory("saved", driver=driver, extractor=Summariser()) as with_summaries,
    ):
        fill(memory, with_summaries)
        memory.export(folder / "export.jsonl")
        queries = {
            "constraints": "SHOW CONSTRAINTS YIELD createStatement",
            "indexes": "CYPHER 25 SHOW INDEXES YIELD type, owningConstraint, createStatement "
            "WHERE type <> 'LOOKUP' AND owningConstraint IS NULL RETURN createStatement",
            "nodes": "MATCH (n) RETURN {id: elementId(n), labels: labels(n), properties: properties(n)}",
            "relationships": "MATCH (a)-[r]->(b) "
            "RETURN {start: elementId(a), end: elementId(b), type: type(r), properties: properties(r)}",
        }
        store = {
            name: [row[0] for row in driver.execute_query(query).records] for name, query in queries.items()
        }
    (folder / "store.json.gz").write_bytes(gzip.compress(json.dumps(store, default=tagged).encode(), mtime=0))


def save_surface(folder: Path, server: dict[str, Any]) -> None:
    username, password = server["auth"]
    env = {"NEO4J_URI": server["uri"], "NEO4J_USERNAME": username, "NEO4J_PASSWORD": password}
    parts = {name: describe() for name, describe in surface.DECLARED.items()}
    with (
        tempfile.TemporaryDirectory() as scratch,
        Memory(f"surface-{uuid.uuid4().hex}", llm=lambda messages: replies.ANSWER, **server) as memory,
    ):
        parts["signals"] = surface.signals(Path(scratch))
        parts["routes"] = surface.routes(memory)
        parts["integration keys"] = replies.integrations(memory)
        parts["command keys"] = replies.commands(env, Path(scratch))
        parts["evaluation keys"] = replies.evaluations(env, Path(scratch))
        parts["server keys"] = replies.server_commands(Path(scratch))
    (folder / "surface.json").write_text(json.dumps(parts, indent=1) + "\n", "utf-8")
    for name in ("weights.json", "rrf.json"):
        [path] = (ROOT / "kgmem").rglob(name)
        shutil.copy(path, folder)


def main() -> None:
    stored = ROOT / "tests" / "store" / "releases" / sys.argv[1]
    public = ROOT / "tests" / "releases" / sys.argv[1]
    stored.mkdir()
    public.mkdir()
    with scratch_server() as server:
        save_store(stored, server)  # first, while the database is empty
        save_surface(public, server)


if __name__ == "__main__":
    main()
