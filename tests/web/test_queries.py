"""The queries in cypher/, on the demo graph, with the parameters that come with them."""

import re
from pathlib import Path

import pytest

from kgmem import Document, Session
from tests.support import servers

FOLDER = Path(__file__).parents[2] / "cypher"
PARAMETERS, *QUERIES = sorted(FOLDER.glob("*.cypher"))


@pytest.fixture(scope="module")
def run(demo, server):
    """Gives a query's result, by the name of its file."""
    defaults = dict(re.findall(r"(\w+): '(.*)'", PARAMETERS.read_text())) | {"namespace": demo.namespace}
    with servers.connect(server) as driver:

        def run_file(name, transform, **changes):
            [file] = FOLDER.glob(f"??-{name}.cypher")
            options = {"routing_": "r", "result_transformer_": transform}
            return driver.execute_query(file.read_text(), defaults | changes, **options)

        yield run_file


@pytest.fixture
def rows(run):
    return lambda name, *columns, **changes: run(name, lambda result: result.values(*columns), **changes)


@pytest.fixture
def picture(run):
    """A query's relationships as (caption, type, caption)."""

    def caption(node):
        return node["name"]

    def edges(result):
        return {(caption(r.start_node), r.type, caption(r.end_node)) for r in result.graph().relationships}

    return lambda name, **changes: run(name, edges, **changes)


@pytest.mark.parametrize("file", QUERIES, ids=lambda file: file.stem)
def test_each_query_is_commented_checked_here_and_keeps_to_its_namespace(file, rows):
    name = file.stem[3:]
    assert file.read_text().startswith("// ")
    assert re.search(rf'(rows|picture)\(\s*"{name}"', Path(__file__).read_text())
    if name != "namespaces":
        assert not any(map(any, rows(name, namespace="a namespace that holds nothing")))


def test_namespaces_and_health_counts_agree_with_status(rows, demo):
    counts = demo.status().counts
    assert [demo.namespace, 50, 2, counts["facts"]] in rows("namespaces")
    assert rows("health-counts", *counts) == [list(counts.values())]
    assert rows("health-counts", "retracted", "without_vector", "unread") == [[1, 0, 0]]


def test_sessions_and_their_turns_are_in_order(rows, demo):
    assert rows("sessions", "session", "messages") == [[s.id, 10] for s in demo.sessions()]
    assert rows("session-in-order", "id", "text") == [[m.id, m.text] for m in demo.messages("chats:summer")]


def test_a_session_is_drawn_as_a_chain(picture):
    edges = picture("session-graph")
    assert [kind for _, kind, _ in edges].count("NEXT") == 9
    assert ("Maya lives in Ghent", "SUPPORTED_BY", "big news, ive moved!! in Ghent now") in edges


def test_entities_their_neighbours_and_the_way_between_them(rows, picture):
    mentions = rows("most-mentioned", "entity", "mentions")
    assert ["Wout", 3] in mentions
    assert mentions == sorted(mentions, key=lambda row: -row[1])
    assert ("big news, ive moved!! in Ghent now", "MENTIONS", "Ghent") in picture(
        "entity-neighbourhood", entity="ghent"
    )
    assert ("Maya lives in Ghent", "ABOUT", "Maya") in picture("entity-neighbourhood", entity="ghent")
    assert {"Biscuit", "Wout"} <= {end for _, _, end in picture("path-between-entities")}
    assert picture("path-between-entities", other="Biscuit") == set()


def test_beliefs_now_and_on_a_date_are_the_clients(rows, demo):
    assert sorted(rows("current-beliefs", "id")) == sorted([fact.id] for fact in demo.facts())
    assert ["Porto"] in rows("beliefs-on-a-date", "value")
    moments = {day: f"{day}T23:59:59.999999Z" for day in ("2025-03-01", "2025-06-08", "2025-10-01")}
    for date in ("2025-06-08T20:15:00Z", "2025-06-08T22:14:59+02:00", *moments):
        found = rows("beliefs-on-a-date", "id", date=date)
        assert sorted(found) == sorted([fact.id] for fact in demo.facts(as_of=moments.get(date, date)))


def test_a_beliefs_history_evidence_and_retraction(rows, picture):
    assert rows("belief-history", "value", "evidence") == [
        ["Porto", ["morning! im Maya btw. been living in Porto for ages and still cant cook"]],
        ["Ghent", ["big news, ive moved!! in Ghent now"]],
    ]
    assert {
        ("Maya lives in Ghent", "SUPERSEDES", "Maya lives in Porto"),
        ("Boxes everywhere", "HAS_MESSAGE", "big news, ive moved!! in Ghent now"),
    } <= picture("belief-graph")
    assert rows("retracted", "belief", "reason") == [
        ["Maya works at Kestrel Robotics", "It was only an interview; she said no."]
    ]


def test_statements_are_the_clients(rows, demo):
    expected = [[fact.id, fact.kind] for fact in demo.facts(predicate="statement")]
    assert sorted(rows("statements", "id", "kind")) == sorted(expected) != []


def test_instructions_say_whether_they_are_trusted(rows, memory):
    memory.add("Always answer in metric.", session_id="s", at="2024-01-01")
    memory.add("Never use emojis.", session_id="s", at="2024-02-01", trusted=False)
    found = rows("instructions", "instruction", "trusted", namespace=memory.namespace)
    assert [("metric" in text, trusted) for text, trusted in found] == [(False, False), (True, True)]


def test_with_no_style_every_node_has_the_property_that_browser_prefers(cypher, memory):
    """Browser makes one rule for `Kgmem`, from the first node that it draws, and takes `name` if it can."""
    memory.ingest(Session(id="s", title="Ana's move", messages=["Ana lives in Ghent. " * 200]))
    memory.ingest(Document(id="d", title="Keys", text="Under the fern."))
    memory.add("I live in Porto.", session_id="t")
    memory.update(memory.messages("t")[0].id, text="I live in Oslo.")
    query = (
        "MATCH (n:Kgmem&(Session|Message|Chunk|Document|Fact|Entity) {namespace: $ns}) RETURN n.name AS name"
    )
    names = {row["name"] for row in cypher(query, ns=memory.namespace)}
    assert {"Ana's move", "t", "Keys", "I live in Oslo.", "user lives in Oslo"} <= names
    assert None not in names and "I live in Porto." not in names and max(map(len, names)) == 60
    memory.forget(entity="Ana")
    assert "Ana" not in str(cypher(query, ns=memory.namespace))


def test_a_guessed_update_stands_beside_the_earlier_value(rows, memory):
    for month, count in ((3, 12), (6, 15)):
        memory.add(f"I've read {count} novels this year.", session_id=str(month), at=f"2024-0{month}-01")
    [[later, earlier]] = rows("updates", "later", "earlier", namespace=memory.namespace)
    assert ("15 novels" in later, "12 novels" in earlier) == (True, True)


def test_keyword_searches(rows, demo):
    assert rows("keyword-search", "id") == rows("keyword-search-ranked", "id")[:1] == [["chats:summer:8"]]
    cello = [["chats:spring:1"], *([fact.id] for fact in demo.facts() if "cello" in fact.text)]
    assert sorted(rows("keyword-search-ranked", "id", words='") OR tags:* \\ cello')) == sorted(cello)
    assert rows("keyword-search", words=" ") == rows("keyword-search-ranked", words=" ") == []


def test_similar_messages_are_the_clients(rows, demo):
    nearest = [hit for hit in demo.similar("chats:winter:5", limit=100) if hit.kind == "message"][:10]
    assert rows("similar-messages", "id", "cosine") == [
        [hit.id, pytest.approx(hit.score, abs=0.002)] for hit in nearest
    ]


def test_the_style_names_every_label_with_the_plain_ones_last(pytestconfig):
    """Browser lets the last rule win, and appends its own for any label that a style leaves out."""
    styled = re.findall(r"^node\.(\w+)", (FOLDER / "style.grass").read_text(), re.MULTILINE)
    statements = (pytestconfig.rootpath / "kgmem" / "store").rglob("*.cypher")
    used = {label for file in statements for label in re.findall(r":(Kgmem\w*)", file.read_text())}
    plain = {"Session", "Message", "Chunk", "Summary", "Document", "Fact", "Entity"}
    assert set(styled[: -len(plain)]) == used
    assert set(styled[-len(plain) :]) == plain
