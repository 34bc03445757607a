"""Other spellings of a name, and short names."""

import unicodedata

import pytest

from kgmem import Memory, Message


@pytest.fixture
def no_facts(memory, server):
    with Memory(memory.namespace, extractor="none", **server) as client:
        yield client


def store(memory, *texts):
    for text in texts:
        memory.add(text, session_id=text)


@pytest.mark.parametrize(
    ("speaker", "asked"),
    [("Zoë", "Zoe"), ("Jose", "José"), ("Zoë", "Zoë"), ("Łucja Nowak", "Lucja"), ("Zoë", "Zoe\u0308")],
)
def test_a_speaker_is_matched_whatever_the_accents(memory, speaker, asked):
    memory.add([Message(text="The boiler leaks.", speaker=who) for who in ("Bo", speaker)], session_id="s")
    hits = memory.recall(f"What did {asked} say?", explain=True)
    assert hits.explanation.speakers == (unicodedata.normalize("NFC", asked),)
    assert hits[0].speaker == speaker


@pytest.mark.parametrize(("asked", "stored"), [("Kat", "Katarina"), ("Katarina", "Kat")])
def test_a_question_finds_the_other_form_of_a_name(memory, asked, stored):
    store(memory, f"I hear {stored} plays the oboe.", "I hear Oren plays the tuba.")
    first, second = memory.recall(f"Does {asked} play?", scope="session")
    assert stored in first.text
    assert first.signals["coverage"] > second.signals["coverage"]
    assert [near.text for near in memory.neighbours(first.id) if near.kind == "entity"] == [stored]


def test_a_short_name_finds_the_speaker(memory):
    turns = [("Katarina", "The boiler leaks."), ("Bo", "Thanks, Katarina. I will ring someone.")]
    memory.add([Message(text=text, speaker=who) for who, text in turns], session_id="s")
    hits = memory.recall("What did Kat say about the boiler?", explain=True)
    assert (hits.explanation.speakers, hits[0].signals["speaker"]) == (("Kat",), 1)


def test_no_guess_is_made_between_two_full_names(memory):
    store(memory, "I hear Katarina plays the oboe.", "I hear Katherine plays the tuba.")
    assert memory.recall("What does Kat play?", explain=True).explanation.terms == ("kat", "play")


@pytest.mark.parametrize(
    ("one", "other"), [("Ilse", "Ilse Varga"), ("Ilse Varga", "Ilse"), ("Kat", "Katarina")]
)
def test_the_graph_passes_between_two_forms_until_another_name_fits(no_facts, one, other):
    def is_bridged():
        hits = no_facts.recall("What instrument does my landlady play?", scope="session", explain=True)
        return hits.explanation.candidates["graph"] > 0

    store(no_facts, f"I paid my landlady, {one}.", f"We saw {other} carry a cello.")
    assert is_bridged()
    store(no_facts, "We met Ilse Brandt and Katherine.")
    assert not is_bridged()
