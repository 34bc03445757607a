"""What the page is given, through the real client."""

import re
from itertools import pairwise

import pytest

from kgmem import Document, Memory
from kgmem.interfaces.web import asking, reading, views


def texts(reply, route):
    """The nodes along a route, each of which must be joined to the next."""
    edges = {frozenset((edge["start"], edge["end"])) for edge in reply["graph"]["edges"]}
    assert all(frozenset(pair) in edges for pair in pairwise(route))
    return [reply["graph"]["nodes"][place]["text"] for place in route]


@pytest.fixture
def answering(demo, server, explorer):
    """Asks the demo graph with a scripted model, whose `<words>` cite the item that holds them."""

    def ask(question, script, **options):
        replies = iter(script)

        def llm(messages):
            def cite(words):
                return re.search(rf"(\[m\d+\]).*{words[1]}", messages[-1]["content"])[1]

            return re.sub("<(.*?)>", cite, next(replies))

        with Memory(demo.namespace, **server, llm=llm) as memory:
            return explorer(memory)("answer", query=question, **options)

    return ask


def test_the_overview_is_of_the_namespace_asked_for(demo, memory, explorer):
    call = explorer(memory)
    own, other = call("overview"), call("overview", namespace=demo.namespace)
    assert {memory.namespace, demo.namespace} <= set(own["namespaces"])
    assert (own["sessions"], own["llm"]) == ([], None)
    assert other["counts"]["messages"] == 50
    assert other["sessions"][0]["title"] == "Plans for the holidays"
    assert "empty" in call("overview", 400, namespace=" ")["error"]


def test_each_hit_has_its_shares_and_a_route_from_the_question(demo, explorer):
    question = "Who has the spare key?"
    reply = explorer(demo)("recall", query=question)
    assert [hit["id"] for hit in reply["hits"]] == [
        hit.id for hit in demo.recall(question, limit=asking.HITS)
    ]
    for hit in reply["hits"]:
        assert sum(hit["shares"].values()) == pytest.approx(1)
        first, *_, last = texts(reply, hit["route"])
        assert (first, last) == (question, hit["text"])


def test_an_empty_recall_says_why(memory, explorer):
    reply = explorer(memory)("recall", query="anything")
    assert reply["hits"] == []
    assert "holds nothing" in reply["explanation"]["why_empty"]


def test_a_shared_hit_opens_in_its_own_namespace(demo, memory, explorer):
    call = explorer(memory.for_namespace(memory.namespace, shared=[demo.namespace]))
    hit = call("recall", query="How do I reset the boiler?")["hits"][0]
    assert "red button" in call("item", namespace=hit["namespace"], id=hit["id"])["item"]["text"]
    call("item", 404, id=hit["id"])


def test_an_answer_lights_the_way_to_what_it_cites(answering):
    reply = answering("What does Wout keep on the roof?", ["Bees <jar of honey>"], scope="session")
    [cited] = [hit for hit in reply["hits"] if hit["cited"]]
    [route] = reply["answer"]["lit"]
    assert texts(reply, route) == ["What does Wout keep on the roof?", cited["text"], "Bees"]


def test_an_answer_that_cites_nothing_still_shows_what_was_read(answering):
    reply = answering("What does Wout keep on the roof?", ["Bees"])
    assert (reply["answer"]["text"], reply["answer"]["lit"]) == ("Bees", [])
    assert reply["hits"]


def test_a_step_that_drifted_is_drawn_and_not_lit(answering):
    script = [
        "NOTE: Wout has the spare key. <Wout has one>\nSEARCH: Wout roof",
        "NOTE: Wout keeps bees on the roof. <jar of honey>\nSEARCH: ERR_DATUM_42",
        "NOTE: Raising max_retry_count fixed ERR_DATUM_42. <crashed AGAIN>\nDONE",
        "Bees <jar of honey>",
    ]
    reply = answering("What does the neighbour with the spare key keep on the roof?", script, steps=6)
    lit = [text for route in reply["answer"]["lit"] for text in texts(reply, route)]
    drifted = "Raising max_retry_count fixed ERR_DATUM_42."
    assert [step["used"] for step in reply["answer"]["steps"]] == [True, True, False]
    assert {"Wout has the spare key.", "Wout keeps bees on the roof.", "Bees"} <= set(lit)
    assert drifted in [node["text"] for node in reply["graph"]["nodes"]]
    assert drifted not in lit


def test_an_answer_with_no_llm_says_how_to_set_one(demo, explorer):
    assert "KGMEM_LLM" in explorer(demo)("answer", 502, query="Where does Maya live?")["error"]


def test_a_belief_comes_with_its_evidence_and_history(demo, explorer):
    [home] = demo.facts("Maya", predicate="lives_in")
    reply = explorer(demo)("item", id=home.id)
    assert [source["text"] for source in reply["evidence"]] == ["big news, ive moved!! in Ghent now"]
    assert [fact["value"] for fact in reply["history"]] == ["Porto", "Ghent"]


def test_the_timeline_pages_through_ended_retracted_and_future_beliefs(memory, explorer, monkeypatch):
    monkeypatch.setattr(reading, "BELIEFS", 3)
    for year, city in ((2001, "Oslo"), (2002, "Bern"), (2003, "Graz"), (2999, "Lima")):
        memory.assert_fact("Ana", "lives_in", city, valid_from=f"{year}-01-01")
    call = explorer(memory)

    def values(**options):
        return [fact["value"] for fact in call("beliefs", **options)["facts"]]

    [graz] = memory.facts()
    assert "reason" in call("retract", 400, id=graz.id, reason=" ")["error"]
    assert call("retract", id=graz.id, reason="A typo")["item"]["reason"] == "A typo"
    assert [fact.value for fact in memory.facts()] == ["Bern"]
    assert (values(), values(skip=3), values(containing="ana BERN")) == (
        ["Lima", "Graz", "Bern"],
        ["Oslo"],
        ["Bern"],
    )
    call("reinstate", id=graz.id)
    assert [fact.value for fact in memory.facts()] == ["Graz"]


def test_a_long_session_and_a_hub_give_only_a_neighbourhood(memory, explorer):
    turns = [{"role": "user", "content": f"Note {n} is about Lisbon.", "id": f"m{n}"} for n in range(40)]
    memory.add(turns, session_id="m0")  # a session may share its id with a message
    call = explorer(memory)
    middle, end = call("item", id="m20"), call("session", id="m0")
    assert [turn["id"] for turn in middle["before"] + middle["after"]] == [
        f"m{n}" for n in range(10, 31) if n != 20
    ]
    assert (end["item"]["id"], end["earlier"], end["later"]) == ("m39", True, False)
    call("session", 404, id="m1")

    [lisbon] = [
        node for node in call("neighbourhood", id="m20")["graph"]["nodes"] if node["text"] == "Lisbon"
    ]
    hub = call("neighbourhood", id=lisbon["id"])
    assert (len(hub["graph"]["nodes"]), hub["more"]) == (asking.NEIGHBOURS + 1, True)


def test_a_long_text_is_cut(memory, explorer, monkeypatch):
    monkeypatch.setattr(views, "MAX_CHARACTERS", 12)
    memory.ingest([Document(id="d", text="One, two, three, four.", metadata={"key": "value"})])
    document = explorer(memory)("item", id="d")["item"]
    assert document["text"] == "One, two, t…"
    assert "metadata" not in document
