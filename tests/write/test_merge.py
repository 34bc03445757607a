"""Several names made one thing."""

import io

import pytest

from kgmem import InvalidInputError, NotFoundError


@pytest.fixture
def talk(memory):
    memory.add("Tinka lives in Oslo. I'm married to Tinka.", session_id="a", at="2024-01-01")
    memory.add("Katarina moved to Ghent.", session_id="b", at="2024-06-01")
    return memory


def triples(memory, **options):
    found = memory.facts(**options)
    return {(f.subject, f.predicate, f.value) for f in found if f.predicate != "statement"}


def mentioners(memory, entity):
    return {n.text for n in memory.neighbours(entity.id) if n.kind == "message"}


def exported(memory):
    file = io.BytesIO()
    memory.export(file)
    return file.getvalue()


def test_facts_and_mentions_join_and_messages_keep_their_words(talk):
    said = talk.messages()
    entity = talk.merge_entities("Katarina", "Tinka")

    assert entity.name == "Katarina"
    assert mentioners(talk, entity) == {message.text for message in said}
    assert talk.messages() == said
    [home] = talk.facts("Tinka", predicate="lives_in")
    assert [(f.subject, f.value) for f in talk.history(home.id)] == [
        ("Katarina", "Oslo"),
        ("Katarina", "Ghent"),
    ]
    assert "Katarina" in [fact.value for fact in talk.facts("I")]
    assert talk.status(check=True).problems == []


def test_it_holds_for_later_talk_after_a_restore_and_after_reading_again(talk):
    talk.merge_entities("Katarina", "Tinka")
    talk.retract(talk.facts("Katarina", predicate="lives_in")[0].id, reason="She stayed.")
    copy = talk.for_namespace(talk.namespace + "-copy")
    copy.restore(io.BytesIO(exported(talk)))
    copy.extract(redo=True)
    assert triples(copy) == triples(talk) >= {("Katarina", "lives_in", "Oslo")}

    copy.add("I hear that tinka's van broke. Tinka moved to Leiden.", session_id="c")
    copy.assert_fact("Tinka", "plays", "oboe")
    assert triples(copy, subject="Katarina") == {
        ("Katarina", "lives_in", "Leiden"),
        ("Katarina", "plays", "oboe"),
    }
    assert len(mentioners(copy, copy.merge_entities("Katarina", "Tinka"))) == 3
    assert copy.status(check=True).problems == []


def test_merging_again_brings_the_whole_group_under_the_first_name(talk):
    entity = talk.merge_entities("Katarina", "Tinka")
    talk.merge_entities("Kat Varga", entity.id)
    assert {fact.subject for fact in talk.facts("Tinka")} == {"Kat Varga"}
    talk.merge_entities("Tinka", "Katarina")
    assert {fact.subject for fact in talk.facts("Kat Varga")} == {"Tinka"}
    assert talk.status(check=True).problems == []


@pytest.mark.parametrize("name", ["Tinka", "Katarina"])
def test_forgetting_either_name_erases_both(talk, name):
    talk.merge_entities("Katarina", "Tinka")
    talk.add([{"role": "tool", "content": "tinka"}, "I love olives."], session_id="c")
    talk.forget(entity=name)
    left = exported(talk).lower()
    assert (b"tinka" in left, b"katarina" in left, b"olives" in left) == (False, False, True)


def test_unknown_names_and_a_lone_name_are_refused(talk):
    with pytest.raises(NotFoundError, match="Nilo"):
        talk.merge_entities("Nilo", "Nils")
    with pytest.raises(InvalidInputError, match="other name"):
        talk.merge_entities("Katarina")


def test_the_profile_follows_the_user_into_another_name(memory):
    memory.add("I'm allergic to nuts.", session_id="a")
    memory.merge_entities("Noor", "I")
    assert "Noor is allergic to nuts" in memory.profile().text


def test_naming_the_user_brings_back_nothing_that_was_said_under_that_name(memory):
    memory.add(["Noor works at Brixo.", "Noor lives in Oslo."], session_id="a")
    memory.forget(fact_id=memory.facts(predicate="works_at")[0].id)
    memory.retract(memory.facts(predicate="lives_in")[0].id, reason="wrong")
    memory.configure(user_name="Noor")
    memory.extract(redo=True)
    assert triples(memory) == set()
