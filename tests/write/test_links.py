import io

import pytest

from kgmem import Session
from kgmem.store.graph import Graph

LINES = [
    *(f"The {animal} sleeps in the barn." for animal in ("cow", "horse", "goat", "sheep")),
    *(f"Restart the {part} after the upgrade." for part in ("server", "database", "proxy", "router")),
]


def by_add(memory):
    for line in LINES:
        memory.add(line, session_id="s")


def by_ingest(memory):
    memory.ingest(Session(id="s", messages=LINES))


def by_changed_ingest(memory):
    memory.ingest(Session(id="s", messages=["Something else."]))
    by_ingest(memory)


def by_restore(memory):
    source = memory.for_namespace(memory.namespace + "-source")
    by_ingest(source)
    source.export(file := io.StringIO())
    memory.restore(io.StringIO(file.getvalue()))


def linked(memory, id):
    return {n.id for n in memory.neighbours(id) if n.relationship == "SIMILAR_TO" and n.outgoing}


@pytest.fixture
def link_statements(monkeypatch):
    """The namespaces in which any statement about links ran."""
    seen, run = set(), Graph.__call__

    def spy(self, name, /, **parameters):
        if name.startswith(("links.", "search.")):
            seen.add(self.namespace)
        return run(self, name, **parameters)

    monkeypatch.setattr(Graph, "__call__", spy)
    return seen


@pytest.mark.parametrize("write", [by_add, by_ingest, by_changed_ingest, by_restore])
def test_only_a_namespace_that_asks_does_neighbour_work(memory, link_statements, write):
    asking = memory.for_namespace(memory.namespace + "-linked")
    asking.configure(stored_links=True)
    write(memory)
    write(asking)
    assert link_statements == {asking.namespace}
    assert not any(linked(memory, message.id) for message in memory.messages())
    for message in asking.messages():
        assert linked(asking, message.id) == {hit.id for hit in asking.similar(message.id, limit=5)}


def test_switching_fills_and_drops_the_links(memory):
    by_ingest(memory)
    cow, horse, *_ = (message.id for message in memory.messages("s"))
    memory.configure(stored_links=True)
    assert horse in linked(memory, cow)
    memory.configure(stored_links=False)
    assert not any(linked(memory, message.id) for message in memory.messages())
    assert horse in [hit.id for hit in memory.similar(cow, limit=3)]
