"""A message or a document, corrected in its place."""

import io
import json

import pytest

from kgmem import Claim, Document, Extraction, InvalidInputError, Memory, NotFoundError


def homes(memory):
    return [fact.value for fact in memory.facts(predicate="lives_in")]


def texts(memory):
    [session] = memory.sessions()
    return [message.text for message in memory.messages(session.id)]


def test_a_message_keeps_its_place_and_its_vector_entities_and_facts_follow(memory):
    ids = memory.add(["Hello.", "I live in Porto.", "Bye."], session_id="s", at="2024-01-10").ids
    before = memory.get(ids[1])
    report = memory.update(ids[1], text="I live in Ghent, and I play the cello.")

    assert list(report.ids) == [ids[1]]
    after = memory.get(ids[1], around=1)
    assert (after.at, after.before[0].id, after.after[0].id) == (before.at, ids[0], ids[2])
    assert memory.recall("a stringed musical instrument", scope="session")[0].id == ids[1]
    assert [n.text for n in memory.neighbours(ids[1]) if n.kind == "entity"] == ["Ghent"]
    assert homes(memory) == ["Ghent"]
    assert memory.status(check=True).problems == []


def test_what_was_retracted_stays_so_even_if_edited_away_and_back(memory):
    [id] = memory.add("I live in Porto.", session_id="s").ids
    memory.retract(memory.facts()[0].id, reason="That was a joke.")
    for text in ("I live in Porto. I love olives.", "Hello.", "I live in Porto."):
        memory.update(id, text=text)
        assert homes(memory) == [], text


def test_metadata_alone_is_replaced_and_filters_follow_with_no_reading_again(memory, server):
    [id] = memory.add("I live in Porto.", session_id="s", metadata={"app": "web", "n": 1}).ids
    with Memory(memory.namespace, extractor="none", **server) as without_extractor:
        without_extractor.update(id, metadata={"app": "phone"})
    assert memory.get(id).metadata == {"app": "phone"}
    assert memory.recall("Porto", scope="session", where={"app": "phone"})[0].id == id
    assert not memory.recall("Porto", scope="session", where={"app": "web"})
    assert homes(memory) == ["Porto"]
    assert memory.update(id, metadata={"app": "phone"}).skipped == 1


def test_a_document_can_grow_into_chunks_and_its_old_source_does_not_undo_it(memory):
    original = Document(id="bins", title="Bins", text="Glass goes on Fridays.")
    memory.ingest(original)
    long = "The bins stand behind the shed. " * 200 + "Glass goes on Mondays."
    memory.update("bins", text=long)
    assert "Mondays" in memory.recall("When does glass go?")[0].passage
    assert memory.ingest(original).ids == ()
    assert [(each.title, each.text) for each in memory.documents()] == [("Bins", long)]
    assert memory.status(check=True).problems == []


def test_importing_the_grown_file_brings_no_old_words_back_even_after_a_restore_or_a_forget(memory, tmp_path):
    def import_chat(into, *turns):
        (tmp_path / "chat.json").write_text(json.dumps([{"role": "user", "content": t} for t in turns]))
        return into.ingest(tmp_path / "chat.json")

    ids = import_chat(memory, "Hi.", "My door code is zq81.").ids
    memory.update(ids[1], text="My door code is in the safe.")
    file, copy = io.BytesIO(), memory.for_namespace(memory.namespace + "-copy")
    memory.export(file)
    copy.restore(io.BytesIO(file.getvalue()))

    import_chat(copy, "Hi.", "So.", "My door code is zq81.", "Bye.")
    assert texts(copy) == ["Hi.", "So.", "My door code is in the safe.", "Bye."]
    memory.forget(message_id=ids[1])
    import_chat(memory, "Hi.", "My door code is zq81.", "Bye.")
    assert texts(memory) == ["Hi.", "Bye."]


def test_an_extractor_that_reads_after_the_commit_reads_the_new_text(memory, server):
    class LastWord:
        def extract(self, excerpt):
            claims = []
            for message in excerpt.messages:
                value = message.text.split()[-1]
                claims.append(Claim(subject="Ana", predicate="said", value=value, sources=[message.id]))
            return Extraction(claims=claims)

    with Memory(memory.namespace, extractor=LastWord(), **server) as own:
        [id] = own.add("say one", session_id="s").ids
        assert own.update(id, text="say two").pending == 0
        assert [fact.value for fact in own.facts()] == ["two"]


def test_bad_input_is_named_and_changes_nothing(memory):
    [id] = memory.add("I live in Porto.", session_id="s").ids
    for arguments, cause in [({}, "text, metadata"), ({"text": " "}, "forget"), ({"metadata": 3}, "etadata")]:
        with pytest.raises(InvalidInputError, match=cause):
            memory.update(id, **arguments)
    with pytest.raises(InvalidInputError, match="retract"):
        memory.update(memory.facts()[0].id, text="x")
    with pytest.raises(NotFoundError):
        memory.for_namespace(memory.namespace + "-other").update(id, text="x")
    assert texts(memory) == ["I live in Porto."]
