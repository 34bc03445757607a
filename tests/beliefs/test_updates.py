"""A later value of the same thing is linked as a guess."""

import io
import random
from datetime import UTC, datetime, timedelta

import pytest

from kgmem import Message, Session
from kgmem.beliefs import updates
from kgmem.beliefs.updates import reading_of, seems_to_update
from tests.beliefs.support import reading_literally

START = datetime(2024, 1, 1, tzinfo=UTC)


def novels(count):
    return f"I've read {count} novels this year"


def say(memory, day, text):
    return memory.add(text, session_id=f"s{day}", at=START + timedelta(day)).ids[0]


def links(memory):
    """The text of each updated fact, and of the one that updates it."""
    facts = {fact.id: fact for fact in memory.facts(include_retracted=True, include_ended=True)}
    return {fact.text: facts[fact.updated_by].text for fact in facts.values() if fact.updated_by}


def fact_of(memory, text):
    return next(fact for fact in memory.facts() if fact.text == text)


def is_linked(earlier, later):
    old, new = reading_of("statement", earlier), reading_of("statement", later)
    return bool(old and new and seems_to_update(new, old))


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        (novels(12), novels(15)),
        ("I keep three beehives", "I keep 5 beehives now"),
        ("I smoke 20 cigarettes a day", "I smoke 12 cigarettes daily"),
        ("Our wedding budget is 18,000 euros", "We can now spend 22,000 euros on the wedding"),
        ("I pay $900 a month in rent", "my rent went up to $950"),
        ("Our standup is at 9:30", "We moved standup to 10am"),
        ("I have choir on Thursdays", "I have choir on Fridays"),
        ("I swim twice a week", "I swim three times a week"),
        ("I've lived here for 6 months", "I've lived here for nine months now"),
        ("I buy my coffee from Tarn Roasters", "I buy my coffee from Ashby these days"),
    ],
)
def test_a_new_value_of_the_same_thing_is_an_update(earlier, later):
    assert is_linked(earlier, later)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I spent $40 on groceries", "I spent $55 on groceries today"),
        ("I ran 6 km by the river", "I ran 9 km by the river"),
        ("I keep three beehives", "I keep 3 beehives now"),
        ("I bake bread at 245 degrees", "I bake buns at 190 degrees"),
        ("I take 500 mg of metformin", "My husband takes 850 mg of metformin"),
        ("There's $600 in my holiday fund", "The emergency fund is up to $2,750"),
        ("Our book group has 6 members", "That makes 13 books this year"),
        ("My handicap is 19", "My brother's handicap is 8"),
        ("I give Pip 110 g of kibble a day", "I give Truffle 400 g of kibble a day now"),
        ("I go climbing with Ana", "I go climbing with Tavi"),
        ("My tank holds 40 litres", "My tank holds 30 kg"),
    ],
)
def test_another_event_or_another_thing_is_not(earlier, later):
    assert not is_linked(earlier, later)


def test_the_newer_value_is_recalled_first_and_the_older_still_holds(memory):
    old, new = say(memory, 1, novels(12) + "."), say(memory, 90, novels(15) + ".")
    earlier, later = fact_of(memory, novels(12)), fact_of(memory, novels(15))
    assert (earlier.updated_by, earlier.valid_to, later.updated_by) == (later.id, None, None)
    assert memory.facts() == memory.facts(known_at=datetime.now(UTC))
    assert "UPDATES" in {neighbour.relationship for neighbour in memory.neighbours(later.id)}

    for scope in ("all", "session", "knowledge"):
        for question in ("How many novels have I read?", "novels"):
            hits = memory.recall(question, scope=scope)
            assert hits[0].id in (new, later.id)
            for hit in hits:
                assert hit.updated_by == (later.id if hit.id in (old, earlier.id) else None)
    assert memory.recall("How many novels had I read before?")[0].id in (old, earlier.id)
    assert {hit.updated_by for hit in memory.recall("novels", as_of=START + timedelta(30))} == {None}


def test_a_typed_fact_is_updated_by_a_statement_but_not_by_its_own_predicate(memory):
    talk = reading_literally(memory)
    for day, text in enumerate(["user | rent | $900", "user | rent | $40", "my rent went up to $950"]):
        say(talk, day, text)
    assert set(links(talk).values()) == {"my rent went up to $950"}


def test_one_speaker_does_not_update_another(memory):
    turns = [{"role": "user", "name": name, "content": novels(len(name))} for name in ("Ana", "Tavi")]
    reading_literally(memory).add(turns, session_id="s")
    assert (len(memory.facts()), links(memory)) == (2, {})


def test_a_chain_closes_up_and_opens_again(memory):
    talk = reading_literally(memory)
    said = [say(talk, count, novels(count)) for count in (1, 2, 3)]
    whole, closed = {novels(1): novels(2), novels(2): novels(3)}, {novels(1): novels(3)}
    middle = fact_of(talk, novels(2)).id
    assert links(talk) == whole
    for take_away in (lambda: talk.retract(middle, reason="misheard"), lambda: talk.end_fact(middle)):
        take_away()
        assert links(talk) == closed
        talk.reinstate(middle)
        assert links(talk) == whole

    say(talk, 4, novels(1))  # said again, so it is the latest
    assert links(talk) == {novels(2): novels(3), novels(3): novels(1)}
    talk.forget(message_id=said[2])
    assert links(talk) == {novels(2): novels(1)}
    talk.ingest(Session(id="t", messages=[Message(id="m", text=novels(7), at=START + timedelta(9))]))
    talk.ingest(Session(id="t", messages=[Message(id="m", text=novels(8), at=START + timedelta(9))]))
    assert links(talk) == {novels(2): novels(1), novels(1): novels(8)}


def test_the_links_are_made_again_by_restore_and_redo(memory, cypher):
    for count in (12, 15):
        say(memory, count, novels(count))
    file, copy = io.BytesIO(), memory.for_namespace(memory.namespace + "-copy")
    memory.export(file)
    copy.restore(io.BytesIO(file.getvalue()))
    cypher("MATCH (:KgmemFact {namespace: $ns})-[r:UPDATES]->() DELETE r", ns=memory.namespace)
    assert links(memory) == {}
    memory.extract(redo=True)
    assert links(memory) == links(copy) == {novels(12): novels(15)}


def test_any_order_of_writes_gives_the_links_that_the_events_imply(memory, monkeypatch):
    monkeypatch.setattr(updates, "WINDOW", 2)
    chance, talk = random.Random(5), reading_literally(memory)
    for day in chance.sample(range(18), 18):
        say(talk, day, f"I keep {chance.randint(2, 5)} {chance.choice(['hens', 'goats', 'ducks'])}")
        if day % 6 == 0:
            talk.retract(chance.choice(talk.facts()).id, reason="misheard")
        assert talk.facts() == talk.facts(known_at=datetime.now(UTC))
    assert links(talk)


def test_an_add_reads_a_bounded_part_of_its_series(memory, monkeypatch):
    monkeypatch.setattr(updates, "WINDOW", 3)
    talk, sizes, around = reading_literally(memory), [], updates.updates.around
    talk.add([novels(count) for count in range(2, 14)], session_id="s")

    def counted(*arguments):
        found = around(*arguments)
        sizes.append(len(found))
        return found

    monkeypatch.setattr(updates.updates, "around", counted)
    talk.add(novels(20), session_id="s")
    assert (sizes, len(links(talk))) == ([4], 12)


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("How much is in my emergency fund?", 2),
        ("How much was in my emergency fund before?", 0),
        ("How much is in my holiday fund?", 1),
    ],
)
def test_the_question_chooses_among_values_that_no_link_joins(memory, undisturbed, question, first):
    texts = [
        "I have $2,100 in my emergency fund.",
        "There's $600 in my holiday fund.",
        "Topped up the emergency pot, so it's $2,750 now.",
        "My sister's emergency fund is $9,000.",
    ]
    quiet = memory.for_namespace(memory.namespace)
    quiet._extractor = None
    said = [say(quiet, day, text) for day, text in enumerate(texts)]
    hits = [hit.id for hit in quiet.recall(question) if hit.id != said[3]]
    assert hits[0] == said[first]
    one, ten = undisturbed(lambda: quiet.recall(question, limit=1), lambda: quiet.recall(question))
    assert list(one) == list(ten)[:1]
