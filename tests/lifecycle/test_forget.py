import io
import json
from dataclasses import replace

import pytest

from kgmem import Document, Forgotten, InvalidInputError, Message, NotFoundError, Session
from kgmem.lifecycle import forget
from tests.lifecycle.test_export import empty_beside, exported

SESSIONS = [
    Session(
        id="s1",
        title="The door",
        at="2024-01-01",
        messages=[Message(id="code", text="Nilo's door code is zq81. I live in Porto."), "Noted. " * 400],
    ),
    Session(
        id="s2",
        at="2024-03-01",
        messages=[
            Message(id="oboe", text="Nilo plays oboe."),
            Message(id="move", text="I moved to Ghent."),
            Message(id="tool", role="tool", text="Weather in Ghent: rain"),
            Message(id="bye", text="Bye."),
        ],
    ),
]


@pytest.fixture
def filled(memory):
    memory.ingest([*SESSIONS, Document(id="doc", text="Brightmill sells flour.")])
    return memory


@pytest.fixture
def all_stored(memory, cypher):
    query = "MATCH (n:Kgmem {namespace: $ns}) RETURN properties(n), [(n)-[r]-() | properties(r)]"
    return lambda: repr(cypher(query, ns=memory.namespace)).casefold()


@pytest.mark.parametrize(
    ("selector", "gone", "messages"),
    [
        ({"session_id": "s1"}, ["zq81", "porto", "the door", "noted"], 2),
        ({"before": "2024-02-01"}, ["zq81", "porto", "noted"], 2),
        ({"message_id": "move"}, ["moved", "lives in ghent"], 1),
        ({"entity": "ghent"}, ["ghent"], 2),
        ({"document_id": "doc"}, ["brightmill"], 0),
    ],
)
def test_what_is_forgotten_is_in_no_property_and_stays_out(filled, all_stored, selector, gone, messages):
    assert all(word in all_stored() for word in gone)
    before, foreseen = filled.status().counts, filled.forget(**selector, dry_run=True)
    assert filled.status().counts == before

    forgotten = filled.forget(**selector)
    after = filled.status(check=True)
    assert forgotten == foreseen == Forgotten(**{kind: before[kind] - after.counts[kind] for kind in before})
    assert (forgotten.messages, after.problems) == (messages, [])
    assert filled.forget(**selector) == Forgotten()

    grown = Session(id="s2", at="2024-03-01", messages=[*SESSIONS[1].messages, "One more."])
    report = filled.ingest([SESSIONS[0], grown, Document(id="doc", text="Brightmill sells flour.")])
    filled.extract(redo=True)
    assert len(report.ids) == 1
    assert not any(word in all_stored() for word in gone)
    assert filled.recall("What does Nilo play?", scope="session")[0].id == "oboe"
    assert filled.status(check=True).problems == []


def test_a_forgotten_fact_is_not_extracted_again_and_its_message_stays(filled):
    [ghent] = filled.facts(predicate="lives_in")
    filled.retract(ghent.id, reason="It was Bruges.")
    assert filled.forget(fact_id=ghent.id).facts == 1
    filled.extract(redo=True)
    assert [f.value for f in filled.facts(predicate="lives_in", include_retracted=True)] == ["Porto"]
    assert filled.get("move").text == "I moved to Ghent."


def test_a_fact_with_other_support_keeps_its_id(memory):
    first, second = memory.add(["I love olives.", "I really love olives."], session_id="s").ids
    [fact] = memory.facts()
    assert memory.forget(message_id=first).facts == 0
    assert memory.get(fact.id).sources == (second,)


def test_forgetting_a_session_takes_the_facts_that_an_edit_withdrew(memory, all_stored):
    for lines in (["hello", "I live in Porto."], ["hello"]):
        memory.ingest(Session(id="s", messages=lines))
    memory.forget(session_id="s")
    assert "porto" not in all_stored()


@pytest.mark.parametrize("later", [["alpha", "gamma"], ["new", "alpha", "the door code is zq81", "gamma"]])
def test_a_renumbered_file_neither_loses_a_neighbour_nor_brings_the_forgotten_back(memory, tmp_path, later):
    def ingest(lines):
        path = tmp_path / "log.jsonl"
        path.write_text(
            "".join(json.dumps({"messages": [{"role": "user", "content": line}]}) + "\n" for line in lines)
        )
        return memory.ingest(path)

    ingest(["alpha", "the door code is zq81", "gamma"])
    memory.forget(session_id="log:2")
    kept = [line for line in later if "zq81" not in line]
    assert ingest(later).forgotten == len(later) - len(kept)
    assert sorted(message.text for message in memory.messages()) == sorted(kept)


def test_a_document_is_forgotten_by_its_words_and_its_id_is_free(memory):
    memory.ingest(Document(id="policy", text="Nilo runs payroll."))
    memory.forget(document_id="policy")
    report = memory.ingest(
        [Document(id="moved", text="Nilo runs payroll."), Document(id="policy", text="New.")]
    )
    assert (report.ids, report.forgotten) == (("policy",), 1)


def test_an_entity_goes_in_every_spelling_but_a_word_stays(memory, all_stored):
    turns = [
        "I met NILO today.",
        Message(role="tool", text="nilo owes 500"),
        "I asked Will.",
        "It will rain.",
    ]
    memory.ingest(Session(id="s", title="Nilo's move", messages=turns))
    for name in ("Nilo", "Will"):
        memory.forget(entity=name)
    assert "nilo" not in all_stored()
    assert [message.text for message in memory.messages()] == ["It will rain."]


def test_the_chain_is_repaired_across_batches(memory, monkeypatch):
    monkeypatch.setattr(forget, "ITEMS_A_BATCH", 2)
    years = [2020, 2024, 2020, 2020, 2020, 2024, 2020]
    memory.add(
        [{"role": "user", "content": f"n{n}", "at": f"{y}-01-01"} for n, y in enumerate(years)],
        session_id="s",
    )
    assert memory.forget(before="2021-01-01").messages == 5
    memory.add("last", session_id="s")
    assert [message.text for message in memory.messages("s")] == ["n1", "n5", "last"]
    assert memory.status(check=True).problems == []


def test_forgetting_everything_counts_truly_and_leaves_others_whole(memory, all_stored, monkeypatch):
    monkeypatch.setattr("kgmem.writer.NODES_A_BATCH", 100)
    other = memory.for_namespace(memory.namespace + "-b")
    other.add("Kept.", session_id="s")
    memory.forget(message_id=memory.add([f"note {n}" for n in range(252)], session_id="s").ids[0])
    memory.assert_fact("Ana", "desk", 3, exclusive=True)
    foreseen = memory.forget(everything=True, dry_run=True)
    assert memory.forget(everything=True) == foreseen
    assert (foreseen.messages, foreseen.facts, all_stored()) == (251, 1, "[]")
    assert other.recall("kept")[0].text == "Kept."


@pytest.mark.parametrize("selector", [{}, {"message_id": "a", "everything": True}, {"everything": "no"}])
def test_exactly_one_selector_is_needed(memory, selector):
    with pytest.raises(InvalidInputError, match="exactly one"):
        memory.forget(**selector)


@pytest.mark.parametrize("selector", ["message_id", "session_id", "document_id", "fact_id", "entity"])
def test_a_mistyped_name_is_an_error(memory, selector):
    with pytest.raises(NotFoundError, match="typo"):
        memory.forget(**{selector: "typo"})


def test_a_name_is_gone_from_the_export_and_stays_out_of_the_grown_session(memory):
    call = {"type": "function", "function": {"name": "mail", "arguments": json.dumps("Hi\nJosé Perez")}}
    turns = [Message(role="assistant", text="", tool_calls=[call]), "ask josé\nperez", "Thanks a lot."]
    titled = Session(id="t", title="On José Perez", messages=["Nothing else."])
    memory.ingest([Session(id="s", messages=turns), titled])
    memory.retract(memory.assert_fact("Ana", "desk", 3).id, reason="It is José Perez's.")
    assert memory.forget(entity="José Perez").messages == 2
    memory.ingest(
        [Session(id="s", messages=[*turns, "More."]), replace(titled, messages=["Nothing else.", "Or"])]
    )
    assert b"perez" not in exported(memory).lower()
    assert len(memory.messages()) == 4


def test_a_name_that_is_only_in_a_title_can_be_forgotten(memory):
    memory.ingest(Session(id="s", title="Nilo's move", messages=["Boxes."]))
    assert memory.forget(entity="Nilo") == memory.forget(entity="Nilo") == Forgotten()
    assert b"Nilo" not in exported(memory)


def test_old_talk_can_go_while_what_still_holds_stays(memory, monkeypatch):
    monkeypatch.setattr(forget, "ITEMS_A_BATCH", 1)
    old = memory.add(["I'm allergic to nuts.", "I live in Porto."], session_id="b", at="2020-01-01").ids
    old += memory.add("I moved to Ghent.", session_id="a", at="2021-01-01").ids
    held = [replace(fact, sources=()) for fact in memory.facts()]
    assert {"nuts", "Ghent"} <= {fact.value for fact in held}

    predicted = memory.forget(before="2022-01-01", keep_facts=True, dry_run=True)
    assert memory.forget(before="2022-01-01", keep_facts=True) == predicted
    assert (predicted.messages, predicted.facts) == (3, 1)
    assert memory.forget(before="2022-01-01", keep_facts=True) == Forgotten()
    assert not any(word.encode() in exported(memory) for word in ("Porto", *old))
    copy = empty_beside(memory)
    copy.restore(io.BytesIO(exported(memory)))
    for each in (memory, copy):
        each.extract(redo=True)
        assert (each.facts(), each.status(check=True).problems) == (held, [])
    assert memory.forget(before="2022-01-01").facts == len(held)
    with pytest.raises(InvalidInputError, match="only with before"):
        memory.forget(everything=True, keep_facts=True)
