import pytest

from kgmem import Memory

FIRST = "MATCH (m:KgmemItem {namespace: $ns, id: 'a'}) "


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ("MATCH (m)-[r:NEXT]->() DELETE r", "chain"),
        ("REMOVE m.vector_1", "lack a vector"),
        ("MATCH (m)-[r:MENTIONS]->({name: 'Tavi'}) DELETE r", "lost what they belong to"),
        ("CREATE (m)-[:MENTIONS]->(:Kgmem {namespace: 'elsewhere'})", "another namespace"),
        ("MATCH (m)<-[:SUPPORTED_BY]-(f) SET f.confidence = 0.1", "differ from their events"),
    ],
)
def test_the_check_finds_each_kind_of_damage(memory, cypher, damage, complaint):
    memory.add([{"role": "user", "content": "I live in Porto. Ask Tavi.", "id": "a"}, "Bye."], session_id="s")
    assert memory.status(check=True).ok
    cypher(FIRST + damage, ns=memory.namespace)
    status = memory.status(check=True)
    assert not status.ok
    assert [complaint in problem for problem in status.problems] == [True]


def test_an_extractor_is_shown_by_its_name_or_else_its_class(server):
    class Plain:
        def extract(self, excerpt):
            return []

    class Named(Plain):
        name = "orders"

    for extractor, name in [(Plain(), "Plain"), (Named(), "orders"), ("rules", "rules"), ("none", "none")]:
        with Memory(**server, namespace="unused", extractor=extractor) as client:
            assert client.status().models["extractor"] == name
