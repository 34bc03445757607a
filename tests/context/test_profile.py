import logging

from hypothesis import given
from hypothesis import strategies as st

from kgmem import Message, Session
from kgmem.context.layout import profile_start
from kgmem.context.profile import Group, grouped, ranked
from kgmem.recall.prompt import hits_context
from tests.context.facts import statement, typed

FACTS = [
    statement("I bought a kettle", "event", lasting=0.1, day=9),
    statement("I'm flying to Oslo in May", "plan", lasting=0.2),
    typed("user", "likes", "apples", kind="preference"),
    typed("user", "likes", "jazz", kind="preference"),
    statement("I really love jazz", "preference", day=2),
    statement("I don't like jazz brunches", "preference", day=3),
    statement("The office is being painted", lasting=0.2, day=9),
    statement("I keep bees", day=4),
    typed("user", "works_as", "nurse"),
    typed("user", "has_child", "Theo"),
    typed("Theo", "plays", "chess"),
    typed("Theo", "allergic_to", "eggs"),
    typed("user's wife", "works_as", "pilot"),
    typed("Ilse", "lives_in", "Bergen"),
]


def test_a_profile_is_grouped_with_the_lasting_and_often_said_first_and_one_line_a_thing():
    texts = {group: [line.fact.text for line in lines] for group, lines in grouped(FACTS, "user").items()}
    assert texts == {
        Group.HEALTH: ["Theo allergic to eggs"],
        Group.ABOUT: ["user works as nurse", "I keep bees", "The office is being painted"],
        Group.PEOPLE: ["user has child Theo", "user's wife works as pilot", "Theo plays chess"],
        Group.TASTES: ["user likes jazz", "I don't like jazz brunches", "user likes apples"],
        Group.PLANS: ["I'm flying to Oslo in May"],
        Group.EVENTS: ["I bought a kettle"],
    }
    assert list(texts) == [group for group in Group if group in texts]


def test_what_differs_by_a_denial_a_person_or_a_day_is_not_merged():
    facts = [statement(text) for text in ("I drive", "I don't drive", "My son drives", "She drives")]
    facts += [statement("I spent 40 on food", "event", day=day) for day in (1, 2)]
    assert len(ranked(facts, "user")) == len(facts)


@given(st.permutations(FACTS), st.integers(0, 400))
def test_the_order_of_facts_does_not_matter_and_the_budget_holds(facts, max_tokens):
    start = profile_start(ranked(facts, "user"), max_tokens)
    assert start == profile_start(ranked(FACTS, "user"), max_tokens)
    context = hits_context([], max_tokens=max_tokens, start=start)
    assert context.tokens <= max_tokens
    assert context.ids == start.ids
    assert max_tokens < 50 or "allergic to eggs" in context.text


def test_lines_say_when_and_whose_and_a_later_value_comes_first():
    later = statement("I've read 15 novels", day=2, lasting=0.3)
    earlier = statement("I've read 12 novels", said=5, updated_by=later.id)
    facts = [
        earlier,
        later,
        typed("user", "visited", "Rome", kind="event"),
        typed("user", "lives_in", "Ghent"),
    ]
    assert profile_start(ranked(facts, "user"), 500).text.splitlines()[2:] == [
        "# About them",
        "[m1] (since 1 Jan 2025) user lives in Ghent",
        "[m2] (said on 2 Jan 2025) user: I've read 15 novels",
        "[m3] (earlier, see m2) (said on 1 Jan 2025) user: I've read 12 novels",
        "# Events",
        "[m4] (said on 1 Jan 2025) user visited Rome",
    ]


def test_health_is_found_by_meaning_and_outlives_a_tight_budget_and_much_newer_talk(memory):
    health = [
        "I take clopidogrel.",
        "my son is coeliac",
        "My daughter Wren is allergic to eggs.",
        "I have a pacemaker.",
    ]
    memory.add(health, session_id="old", at="2020-01-01")
    memory.add([f"I own a boat called Tern{n}. I love opera{n}." for n in range(30)], session_id="new")
    memory.assert_fact("Ilse", "allergic_to", "cats")
    for context in (memory.profile(max_tokens=150), memory.context("Suggest a dinner", max_tokens=300)):
        section = context.text.split("# ")[1]
        assert section.startswith("Health and safety")
        assert all(word in section for word in ("clopidogrel", "coeliac", "Wren is allergic", "pacemaker"))
        assert "Ilse" not in context.text
    assert "Ilse is allergic to cats" in memory.profile("Ilse").text


def test_a_treatment_or_illness_that_is_told_as_an_event_is_always_there_and_a_bad_day_is_not(memory):
    lasting = {
        "levothyroxine": "started on levothyroxine this week",
        "metformin": "The doctor put me on metformin yesterday.",
        "ramipril": "got prescribed ramipril today",
        "warfarin": "The doctor doubled my warfarin dose yesterday.",
        "pacemaker": "I had a pacemaker fitted on Monday.",
        "inhaler": "I was given an inhaler at the clinic yesterday.",
        "pregnant": "found out last week that I'm pregnant",
    }
    passing = {
        "Tuesday": "My migraine started on Tuesday.",
        "pharmacy": "I got put on hold by the pharmacy today.",
        "essay": "I started on my essay about diabetes today.",
        "charity": "I ran a stall with a local epilepsy charity yesterday.",
        "bill": "nearly had a heart attack when I saw the bill today",
        "leak": "I diagnosed a memory leak in the insulin app today.",
        "kitchen": "I had a migraine yesterday while the kitchen was being fitted.",
        "bike": "I came off my bike yesterday and broke my wrist.",
        "throat": "I got prescribed antibiotics for a sore throat today.",
    }
    told = lasting | passing
    for word, text in told.items():
        memory.add(text, session_id=word)
    context = memory.context("What is the capital of Peru?").text
    assert [word for word in told if word in context] == list(lasting)


def test_the_one_named_user_has_a_profile_and_with_two_the_log_says_what_to_do(memory, caplog):
    turns = [Message(text="I live in Oslo.", speaker="Ana"), Message(text="Noted.", role="assistant")]
    memory.add(turns, session_id="s")
    assert "Ana lives in Oslo" in memory.profile().text

    pair = memory.for_namespace(memory.namespace + "-pair")
    pair.ingest(Session(id="s", messages=[*turns, Message(text="I live in Bath.", speaker="Bo")]))
    caplog.clear()
    with caplog.at_level(logging.WARNING, "kgmem"):
        assert not pair.profile()
        assert not memory.for_namespace(memory.namespace + "-empty").profile()
    assert ["configure(user_name=" in record.getMessage() for record in caplog.records] == [True]
    pair.configure(user_name="Bo")
    assert ("Bath" in pair.profile().text, "Oslo" in pair.profile().text) == (True, False)
