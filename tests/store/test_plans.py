"""No statement of a hot path may scan a label, however few nodes there were when it was planned."""

import io
import re

import neo4j
import pytest

from kgmem import Document, Memory, NotFoundError, Session
from tests.support import servers


@pytest.fixture
def statements(monkeypatch):
    """Each statement that is run, with its parameters and the mode of its session."""
    seen, run, run_in_transaction = {}, neo4j.Session.run, neo4j.Transaction.run

    def spy(self, text, parameters=None):
        seen[str(text)] = parameters, self._config.default_access_mode
        return run(self, text, parameters)

    def spy_in_transaction(self, text, parameters=None):
        seen[str(text)] = parameters, neo4j.WRITE_ACCESS
        return run_in_transaction(self, text, parameters)

    monkeypatch.setattr(neo4j.Session, "run", spy)
    monkeypatch.setattr(neo4j.Transaction, "run", spy_in_transaction)
    return seen


def read_in_every_way(memory, message_id):
    for options in ({}, {"session_id": "s", "speaker": "user", "since": "2020-01-01"}, {"where": {"a": 1}}):
        memory.recall("Where do I live?", explain=True, **options)
    memory.recall("Was Ana in Porto last year?")
    memory.similar(message_id)
    memory.get(message_id, around=1)
    with pytest.raises(NotFoundError):
        memory.get("1a2b3c4d~9f3e21aa")  # a short id
    memory.neighbours(message_id)
    memory.messages("s", last=2)
    memory.sessions(limit=1)
    memory.history(memory.facts("I")[0].id)
    memory.facts(known_at="2030-01-01")


def scans(plan):
    # There is one KgmemStore node.
    if "Scan" in plan["operatorType"] and "KgmemStore" not in plan["args"]["Details"]:
        yield f"{plan['operatorType']} {plan['args']['Details']}"
    for child in plan.get("children", ()):
        yield from scans(child)


def use_in_every_way(memory):
    first, _ = memory.add(["I live in Porto.", "My rent is 900."], session_id="s", at="2024-01-01").ids
    memory.add("I moved to Ghent.", session_id="s")
    for text in ("I love olives.", "Ilse keeps bees."):
        memory.ingest([Session(id="t", messages=[text]), Document(id="d", text=text)])
    memory.add("I live in Ghent.", session_id="s")
    memory.retract(memory.assert_fact("Ana", "desk", 3, exclusive=True).id, reason="no")
    read_in_every_way(memory, first)
    memory.context("Where do I live?")
    memory.configure(stored_links=True)
    memory.forget(message_id=first)


def sweeps(plan, text):
    """Seeks that leave a key open, and so read a whole namespace, where the statement does not say to."""
    if "IndexSeek" in plan["operatorType"]:
        index, _, tests = plan["args"]["Details"].partition(" WHERE ")
        variable = re.search(r"(\w+):Kgmem", index)[1]
        for key in re.findall(r"= \$ns AND (\w+) IS NOT NULL", tests):
            if f"{variable}.{key} IS NOT NULL" not in text:
                yield plan["args"]["Details"]
    for child in plan.get("children", ()):
        yield from sweeps(child, text)


def test_what_is_planned_on_an_empty_store_suits_a_large_one(memory, blank_server, statements):
    """With no statistics every plan looks free, and the first is kept through a new user's whole import."""
    use_in_every_way(memory)
    memory.recall("Where did we leave off?")
    memory.update("d", text="Ilse keeps wasps.")
    memory.merge_entities("Ilse", "Ana")
    memory.extract(redo=True)
    memory.export(file := io.BytesIO())
    memory.for_namespace(f"{memory.namespace}-copy").restore(io.BytesIO(file.getvalue()))
    memory.forget(before="2100-01-01")
    used = dict(statements)
    Memory(**blank_server).close()
    with servers.connect(blank_server) as driver, driver.session(notifications_min_severity="OFF") as session:
        session.run("CALL db.prepareForReplanning()").consume()
        found = {}
        for text, (given, _) in used.items():
            plan = session.run(f"EXPLAIN {text}", given).consume().plan
            found[text] = [*scans(plan), *sweeps(plan, text)]
        sweeping = session.run(
            "EXPLAIN MATCH (n:KgmemItem {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n", {"ns": ""}
        )
        assert list(sweeps(sweeping.consume().plan, ""))
    assert {text: faults for text, faults in found.items() if faults} == {}


def test_no_hot_statement_scans(memory, server, statements):
    use_in_every_way(memory)
    with servers.connect(server) as driver, driver.session() as session:
        plans = {
            text: session.run(f"EXPLAIN {text}", given).consume().plan
            for text, (given, _) in [*statements.items()]
        }
        scanning = session.run("EXPLAIN MATCH (n:KgmemItem) RETURN n.text").consume().plan
    assert len(plans) > 30
    assert list(scans(scanning))
    assert {text: found for text, plan in plans.items() if (found := list(scans(plan)))} == {}


def test_with_routing_reads_go_out_as_reads_and_see_the_clients_writes(memory, server, statements):
    with Memory(
        memory.namespace, uri=server["uri"].replace("bolt:", "neo4j:"), auth=server["auth"]
    ) as routed:
        [id] = routed.add("I live in Porto.", session_id="s").ids
        statements.clear()
        read_in_every_way(routed, id)
        assert {mode for _, mode in statements.values()} == {neo4j.READ_ACCESS}
        # What makes a cluster's member wait for the client's last write.
        assert routed._backend.database._bookmarks.get_bookmarks()
