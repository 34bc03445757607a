"""Statements quote messages: they lead to their own, and a shared namespace's are never read."""

import uuid

import pytest

from kgmem import Document, NotFoundError
from kgmem.store.schema import Server

SECRET = "My refund from Brightmill Foods went to my divorce lawyer"


def test_a_message_stands_for_its_statement(memory):
    [id] = memory.add("Anyway. The cottage has no central heating.", session_id="s").ids
    quote = "The cottage has no central heating"
    memory.assert_fact("user", "statement", quote, sources=[id])
    question = "Does the cottage have heating?"
    assert [hit.id for hit in memory.recall(question, min_score=0)] == [id]
    assert memory.recall(question, exclude=[id], min_score=0) == []
    assert quote in memory.recall(question, scope="knowledge")[0].text
    assert memory.similar(id) == []


def test_a_statement_with_no_message_is_found_itself(memory):
    fact = memory.assert_fact("user", "statement", "The cottage has no central heating")
    assert [hit.id for hit in memory.recall("Does the cottage have heating?")] == [fact.id]


@pytest.fixture(scope="module")
def customer(shared_client):
    """Its shared namespace has more statements that match than any index is asked for."""
    company = shared_client.for_namespace(f"company-{uuid.uuid4().hex}")
    company.add([f"{SECRET} in {year}." for year in range(1980, 2020)], session_id="s")
    company.ingest([Document(id="policy", text="Brightmill Foods has a returns desk.")])
    company.assert_fact("user", "statement", SECRET, sources=["policy"])
    company.assert_fact("returns", "take", "30 days")
    assert sum(fact.predicate == "statement" for fact in company.facts()) > 30
    own = shared_client.for_namespace(f"customer-{uuid.uuid4().hex}", shared=[company.namespace])
    own.add([{"role": "user", "id": "own", "content": "Is Brightmill Foods open?"}], session_id="s")
    return own


@pytest.mark.parametrize("filters_vectors", [True, False])
@pytest.mark.parametrize(
    "options", [{}, {"scope": "knowledge"}, {"session_id": "s"}, {"since": "2000-01-01"}], ids=str
)
def test_a_shared_namespaces_statements_are_never_read(customer, options, filters_vectors, monkeypatch):
    if not filters_vectors:
        monkeypatch.setattr(Server, "filters_vectors", False)
    hits = customer.recall("Brightmill Foods refund", min_score=0, limit=50, explain=True, **options)
    assert hits
    assert "lawyer" not in repr(list(hits)) + repr(hits.explanation) + hits.context().text
    assert hits.explanation.candidates["ranked"] <= 3


def test_they_do_not_crowd_out_its_other_facts(customer):
    hits = customer.recall("my refund", scope="knowledge", min_score=0, limit=2)
    assert "returns take 30 days" in [hit.text for hit in hits]


def test_nor_are_they_similar_to_anything(customer):
    assert "lawyer" not in repr(customer.similar("own"))
    with pytest.raises(NotFoundError):
        customer.similar(customer.for_namespace(customer.shared[0]).facts()[0].id)


def test_one_that_lacks_the_indexs_key_is_not_read_either(memory, cypher):
    company = memory.for_namespace(memory.namespace + "-company")
    company.assert_fact("user", "statement", SECRET)
    cypher("MATCH (f:KgmemFact {namespace: $ns}) REMOVE f.session_key", ns=company.namespace)
    assert company.recall("refund")
    assert memory.for_namespace(memory.namespace, shared=[company.namespace]).recall("refund") == []
