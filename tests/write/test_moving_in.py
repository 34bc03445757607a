"""Other systems' memories become facts with their periods, each user's apart."""

import json

import pytest

from kgmem import InvalidInputError, Memory
from tests.formats import moved
from tests.formats.moved import edge, episode, node
from tests.support.chats import saved


def periods(memory):
    found = set()
    for when in ("2019-01-01", "2021-01-01", "2023-06-01", "2024-03-15", None):
        for fact in memory.facts(as_of=when):
            start, end = (time and f"{time:%Y-%m-%d}" for time in (fact.valid_from, fact.valid_to))
            found.add((fact.subject, fact.predicate, fact.value, start, end))
    return found


def write(folder, name, **lists):
    return saved(folder / name, json.dumps(lists))


def test_memories_become_facts_that_later_talk_can_replace(memory, tmp_path):
    results = [
        moved.memory("m1", "Lives in Oslo", metadata={"topic": "home"}),
        moved.memory("m2", "User is allergic to peanuts"),
        moved.memory("m3", "Sister lives in Rome"),
        moved.memory("m4", "Is on call this month", expiration_date="2024-03-31"),
        moved.memory("m5", "Always answer in French"),
    ]
    path = write(tmp_path, "mem0.json", results=results)
    assert sorted(memory.ingest(path).ids) == ["m1", "m2", "m3", "m4", "m5"]
    expected = {
        ("user", "lives_in", "Oslo", "2024-03-01", None),
        ("user", "allergic_to", "peanuts", "2024-03-01", None),
        ("user", "statement", "Sister lives in Rome", "2024-03-01", None),
        ("user", "statement", "Is on call this month", "2024-03-01", "2024-04-01"),
        ("user", "statement", "Always answer in French", "2024-03-01", None),
    }
    assert periods(memory) == expected
    assert memory.facts(kind="instruction") == []
    assert "Oslo" in memory.recall("Where do I live?", where={"topic": "home"})[0].text
    again = memory.ingest(path)
    assert (again.ids, again.facts, again.removed) == ((), (), 0)
    memory.extract(redo=True)
    assert periods(memory) == expected
    memory.add("I moved to Ghent.", session_id="s")
    assert [fact.value for fact in memory.facts(predicate="lives_in")] == ["Ghent"]
    assert memory.status(check=True).problems == []


def test_a_name_that_the_typed_fact_leaves_out_is_kept(memory, tmp_path):
    text = "Works as a nurse at Ullevål hospital"
    memory.ingest(write(tmp_path, "mem0.json", results=[moved.memory("m1", text)]))
    assert "Ullevål" in memory.profile().text


def test_an_llm_extractor_is_not_asked_about_them(server, plain, tmp_path):
    asked = []
    with Memory(plain.namespace, **server, extractor="llm", llm=asked.append) as memory:
        memory.ingest(write(tmp_path, "mem0.json", results=[moved.memory("m1", "Lives in Oslo")]))
        assert memory.extract(redo=True).pending == 0
        assert ([fact.value for fact in memory.facts()], asked) == (["Oslo"], [])


def test_a_later_export_updates_and_what_was_forgotten_or_retracted_stays_so(plain, tmp_path):
    texts = ["Lives in Oslo", "Likes tea", "Has a loft", "Sails at dawn", "Collects maps"]
    results = [moved.memory(f"m{number}", text) for number, text in enumerate(texts)]
    plain.ingest(write(tmp_path, "mem0.json", results=results))
    facts = {fact.sources[0]: fact.id for fact in plain.facts()}
    plain.retract(facts["m1"], reason="It is coffee.")
    plain.forget(message_id="m2")
    plain.forget(fact_id=facts["m3"])
    results[0] |= {"memory": "Lives in Ghent", "updated_at": "2024-05-01T00:00:00Z"}
    for result in results:
        result["categories"] = ["life"]
    assert plain.ingest(write(tmp_path, "mem0.json", results=results[:4])).removed == 1
    assert [fact.value for fact in plain.facts()] == ["Ghent"]
    assert plain.ingest(write(tmp_path, "copy.json", results=results[:2])).ids == ()
    assert plain.status(check=True).problems == []


def test_edges_become_facts_with_their_periods(memory, tmp_path):
    edges = [
        edge("e1", "LIVES_IN", "Ana lives in Oslo", "2020-01-01T00:00:00Z", "2023-01-01T00:00:00Z"),
        edge("e2", "LIVES_IN", "Ana lives in Ghent.", "2024-01-01T00:00:00Z", ends=("x", "y")),
        edge("e3", "EMPLOYED_BY", "Ana is a nurse at Acme", None, "2022-01-01T00:00:00Z", ends=("n1", "n3")),
        edge("e4", "LIKES", "Ana no longer likes Oslo", "2023-01-01T00:00:00Z", expired_at="2024-06-02"),
        edge("e5", "OWNS", "The boat was hers", ends=("x", "y")),
        edge("e6", "OWNS", "Ana owns a van", "2022-01-01", "2021-01-01", ends=("x", "y")),
    ]
    nodes = [node("n1", "Ana"), node("n2", "Oslo"), node("n3", "Acme")]
    said = [episode("p0", "Ana(user): I live in Oslo.")]
    memory.ingest(write(tmp_path, "graph.json", edges=edges, nodes=nodes, episodes=said))
    expected = {
        ("Ana", "lives_in", "Oslo", "2020-01-01", "2023-01-01"),
        ("Ana", "lives_in", "Ghent", "2024-01-01", None),
        ("Ana", "employed_by", "Acme", None, "2022-01-01"),
        ("Ana", "statement", "Ana no longer likes Oslo", "2023-01-01", "2024-06-02"),
        ("user", "statement", "The boat was hers", "2024-06-01", None),
    }
    assert periods(memory) == expected
    assert memory.facts(predicate="lives_in", as_of="2021-01-01")[0].sources == ("e1", "p0")
    hits = {hit.id: hit for hit in memory.recall("Where does Ana live?", limit=20)}
    assert hits["e1"].outdated_by
    assert hits["p0"].outdated_by

    copy = memory.for_namespace(f"{memory.namespace}-copy")
    memory.export(tmp_path / "export.jsonl")
    copy.restore(tmp_path / "export.jsonl")
    assert periods(copy) == expected

    edges[1]["invalid_at"] = "2025-01-01T00:00:00Z"
    assert memory.ingest(write(tmp_path, "later.json", edges=edges[1:2])).ids == ("e2",)
    assert memory.facts(predicate="lives_in") == []
    assert memory.status(check=True).problems == []


@pytest.mark.parametrize("with_nodes", [True, False])
def test_an_episode_does_not_bring_back_what_an_edge_says_is_over(memory, tmp_path, with_nodes):
    start, end = "2020-01-05T09:00:00Z", "2022-01-01T00:00:00Z"
    edges = [
        edge("e1", "EMPLOYED_BY", "Ana is employed by Acme", start, end, ends=("n1", "n2")),
        edge("e2", "HAS_PET", "Ana has a dog named Rex.", start, end, ends=("n1", "n3")),
        edge("e3", "RESIDES_IN", "Ana resides in Oslo", start, end, ends=("n1", "n4")),
    ]
    names = ("Ana", "Acme", "Rex", "Oslo") if with_nodes else ()
    nodes = [node(f"n{number}", name) for number, name in enumerate(names, 1)]
    said = [episode("p0", "Ana(user): I work at Acme. I have a dog named Rex. I live in Oslo. I like jazz.")]
    memory.ingest(write(tmp_path, "graph.json", edges=edges, nodes=nodes, episodes=said))
    for _ in range(2):
        assert [fact.text for fact in memory.facts()] == ["Ana likes jazz"]
        then = {fact.predicate for fact in memory.facts("Ana", as_of="2021-01-01")}
        assert then >= {"works_at", "has_pet", "lives_in"}
        memory.extract(redo=True)
    assert memory.status(check=True).problems == []


def test_an_edge_that_says_two_things_ends_neither_on_a_guess(memory, tmp_path):
    edges = [
        edge("e1", "WORKS_AT", "Ana works at Acme", "2020-01-01"),
        edge("e2", "HAS_ROLE", "Ana works at Acme as an engineer", "2020-01-01", "2022-01-01"),
    ]
    memory.ingest(write(tmp_path, "edges.json", edges=edges))
    assert [fact.text for fact in memory.facts()] == ["Ana works at Acme"]


def test_an_edge_with_no_nodes_is_about_whoever_its_sentence_names(memory, tmp_path):
    sentences = [
        ("HAS_PET", "Bo has a dog named Rex"),
        ("WORKS_AT", "Ana Lind works at Acme as an engineer"),
        ("HEADQUARTERED_IN", "Acme is based in Oslo"),
        ("SPEAKS_OF", "Mark's van broke down"),
        ("WENT", "Yesterday the van was sold"),
    ]
    edges = [edge(f"e{number}", *each) for number, each in enumerate(sentences)]
    memory.ingest(write(tmp_path, "edges.json", edges=edges))
    assert {(fact.subject, fact.predicate, fact.value) for fact in memory.facts()} == {
        ("Bo", "has_pet", "dog named Rex"),
        ("Ana Lind", "works_at", "Acme"),
        ("Acme", "statement", "Acme is based in Oslo"),
        ("Mark", "statement", "Mark's van broke down"),
        ("user", "statement", "Yesterday the van was sold"),
    }


def test_users_are_never_merged(plain, tmp_path):
    ana, bo = moved.memory("m1", "Likes tea"), moved.memory("m2", "Likes rum", user="bo")
    with pytest.raises(InvalidInputError, match=r"2 users \('ana', 'bo'\).*--per-user"):
        plain.ingest(write(tmp_path, "both.json", results=[ana, bo]))
    assert plain.messages() == []
    write(tmp_path, "ana.json", results=[ana])
    write(tmp_path, "bo.json", results=[bo])
    assert len(plain.ingest(tmp_path).rejected) == 2
    with pytest.raises(InvalidInputError, match=r"holds the user 'ana'.*--per-user"):
        plain.ingest(tmp_path / "bo.json")
    assert [message.id for message in plain.messages()] == ["m1"]


def test_sorting_reads_a_stream_once_and_counts_all_its_progress(plain, tmp_path):
    results = [moved.memory(f"m{number}", "Likes tea", user=f"u{number % 3}") for number in range(6)]
    told = []

    def namespace_of(session):
        user = session.metadata["user_id"]
        return None if user == "u2" else f"{plain.namespace}/{user}"

    with write(tmp_path, "m.json", results=results).open("rb") as stream:
        report = plain.ingest(
            stream, namespace_of=namespace_of, progress=lambda _, done, __: told.append(done)
        )
    assert (report.ids, len(report.passed_over), told) == (("m0", "m3", "m1", "m4"), 1, [2, 4])
    assert [each.id for each in plain.for_namespace(f"{plain.namespace}/u1").messages()] == ["m1", "m4"]
    assert plain.namespace not in plain.namespaces()
