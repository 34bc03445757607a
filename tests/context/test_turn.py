"""A turn's context, from end to end."""

import re
import uuid
from itertools import cycle

import pytest

from benchmarks.context_data import own_corpora
from kgmem import InvalidInputError, Message
from kgmem.context.turns import Turns
from kgmem.interfaces.cli import demo
from kgmem.text.tokens import count_tokens

ORDER = ["My kettle order arrived broken.", {"role": "assistant", "content": "I'm sorry to hear that."}]
REFUND = "Argos refunded the kettle in full on Tuesday."


@pytest.fixture(scope="module")
def lived_in(shared_client):
    """Months of talk with an assistant. Tests only read it."""
    memory = shared_client.for_namespace(f"test-{uuid.uuid4().hex[:12]}")
    memory.add(["I'm allergic to peanuts.", "Always answer in metric."], session_id="first", at="2025-01-01")
    memory.add([REFUND, "Thanks for letting me know."], session_id="shop", at="2025-01-05")
    sessions = next(corpus for corpus in own_corpora() if corpus.name == "assistant").sessions
    memory.ingest(sessions)
    return memory


def messages_in(context):
    return [id for id in context.ids.values() if not id.startswith("f_")]


@pytest.mark.parametrize(
    "turn",
    [
        "What is the capital of Australia?",
        "ok thanks",
        "Who insures my motorbike?",
        "My printer keeps jamming.",
        [*ORDER, "What is the capital of Australia?"],
        [*ORDER, "Is it hard to learn Morse code?"],
        [*ORDER, "ok thanks"],
        [],
        "",
        {"role": "system", "content": "You know about kettles and refunds."},
    ],
    ids=str,
)
def test_with_nothing_relevant_there_is_only_what_is_always_there(lived_in, turn):
    context = lived_in.context(turn)
    assert context == lived_in.context("hello")
    assert not messages_in(context)
    assert "allergic to peanuts" in context.text


@pytest.mark.parametrize(
    ("turn", "evidence"),
    [
        ("Which variety of strawberry did you suggest?", "Honeoye"),
        ("The concertina buttons are sticking worse than ever.", "Two of the buttons stick"),
        ("What did we talk about last time?", "Dad moved in on Monday"),
        ("Suggest a dinner for Friday", "allergic to peanuts"),
        ([*ORDER, "did i get my money back for that?"], REFUND),
        ([*ORDER, "Which variety of strawberry did you suggest?"], "Honeoye"),
        (["Was my kettle refunded?", {"role": "tool", "content": "no rows " * 999}], REFUND),
        ("Lorem ipsum dolor sit amet.\n" * 9000 + "\nDid Argos refund my kettle?", REFUND),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_what_bears_on_a_turn_follows_the_same_beginning_under_one_set_of_labels(lived_in, turn, evidence):
    context, always = lived_in.context(turn), lived_in.context("hello")
    assert evidence in context.text
    assert context.text.startswith(always.text.removesuffix("</memory>"))
    assert sorted(re.findall(r"\[(m\d+)\]", context.text)) == sorted(context.ids)
    assert len(set(context.ids.values())) == context.items
    assert context.text.count("<memory>") == 1


@pytest.mark.parametrize("turn", ["What do we know about this user?", "what do u know abt me then"])
def test_a_question_about_the_user_gets_the_profile(lived_in, turn):
    context, always = lived_in.context(turn), lived_in.context("hello")
    assert context.items > always.items
    assert context.text.startswith(always.text.removesuffix("</memory>"))
    assert "# Events" in context.text
    assert len(set(context.ids.values())) == context.items
    assert not messages_in(context)


@pytest.mark.parametrize("max_tokens", [0, 10, 60, 150, 400])
def test_a_budget_holds_and_leaves_room_for_recall(lived_in, max_tokens):
    context = lived_in.context("Did Argos refund my kettle?", max_tokens=max_tokens)
    assert count_tokens(context.text) == context.tokens <= max_tokens
    assert ("peanuts" in context.text) == (max_tokens >= 60)
    assert (REFUND in context.text) == (max_tokens >= 150)


def test_passed_turns_are_left_out_with_the_facts_that_rest_only_on_them(memory):
    memory.add(["I'm allergic to sesame.", "The sesame oil is in the top cupboard."], session_id="before")
    before = memory.context("hello")
    turns = ["I'm allergic to sesame.", "I live in Ghent.", "My new wok from Ghent market is carbon steel."]
    turns.append("I seasoned the wok with oil. " * 120)
    memory.add(turns, session_id="now")
    exported = memory.status().counts

    for session_id in ("now", None):
        context = memory.context([*turns, "Where is the sesame oil for my wok?"], session_id=session_id)
        assert "top cupboard" in context.text
        assert not re.search("Ghent|wok", context.text)
    assert memory.context([*turns, "thanks"], session_id="now") == before
    assert "carbon steel" in memory.context("What is my wok made of?").text
    assert memory.status().counts == exported


def test_where_keeps_out_another_projects_talk_but_not_health(memory):
    memory.add(
        ["We use Postgres for the database.", "I have asthma."], session_id="a", metadata={"project": "a"}
    )
    memory.add("We use MySQL for the database.", session_id="b", metadata={"project": "b"})
    context = memory.context("Which database do we use?", where={"project": "b"})
    assert set(re.findall("Postgres|MySQL|asthma", context.text)) == {"MySQL", "asthma"}


def test_an_outdated_mark_says_which_claim_no_longer_holds(memory):
    memory.add("I'm allergic to peanuts and shellfish.", session_id="one")
    memory.add("Turns out I'm not allergic to shellfish.", session_id="two")
    text = memory.context("Am I allergic to peanuts or shellfish?").text
    assert '(outdated: "user is allergic to shellfish") user: I\'m allergic to peanuts and shellfish.' in text
    assert "shellfish" not in text.partition("# Said")[0]


def test_an_empty_memory_gives_nothing_and_bad_input_is_refused(memory):
    assert not memory.context("Where do I live?")
    assert memory.namespace not in memory.namespaces()
    for bad in ({"max_tokens": -1}, {"now": "soon"}, {"where": 3}, {"session_id": ""}):
        with pytest.raises(InvalidInputError):
            memory.context("hi", **bad)
    with pytest.raises(InvalidInputError, match="role"):
        memory.context([{"content": "hi"}])


def query_after_the_order(text):
    turns = [
        Message(text=ORDER[0]),
        Message(text="Shall I look up the refund?", role="assistant"),
        Message(text=text),
    ]
    return Turns(turns, None).query()


@pytest.mark.parametrize(
    "text", ["what did I pay for it?", "And the receipt?", "How much?", "why?", "what was it", "yes please"]
)
def test_a_turn_that_leans_on_the_last_borrows_its_words(text):
    assert "kettle" in query_after_the_order(text)


@pytest.mark.parametrize(
    "text",
    [
        "Where does my sister live?",
        "My boiler leaks, can I fix it myself?",
        "Unrelated, but is it normal for cats to snore?",
        "Is there a bus to Ghent?",
        "Write a poem that rhymes.",
        "Why is the sky blue?",
        "When did Bo run his race?",
        "The roof is leaking again.",
        "thanks, that helps",
    ],
)
def test_a_new_topic_borrows_none(text):
    assert "kettle" not in query_after_the_order(text)


@pytest.mark.parametrize("text", ["good morning! hows it going", "whats up", "thx, gotta go", "How are you?"])
def test_small_talk_is_not_looked_up(text):
    assert not Turns([Message(text=text)], None).query()


@pytest.mark.parametrize("text", ["whens the meeting", "What time is the meeting tomorrow?", "Who is Buddy?"])
def test_a_question_in_the_words_of_small_talk_is_looked_up(text):
    assert Turns([Message(text=text)], None).query() == text


def test_a_fact_is_said_to_hold_since_a_day_only_if_that_is_when_it_began(memory):
    memory.add(["I'm married to Tom.", "I moved to Ghent yesterday."], session_id="s", at="2025-03-10")
    text = memory.context("hi").text
    assert "(said on 10 Mar 2025) user is married to Tom" in text
    assert "(since 9 Mar 2025) user lives in Ghent" in text


def test_a_vague_request_does_not_bring_most_of_a_small_memory(memory):
    demo.load(memory)
    context = memory.context("suggest a dinner for friday")
    assert all(words in context.text for words in ("peanuts", "caldo verde", "love olives"))
    assert not re.search("cello|made an offer", context.text)
    assert len(messages_in(context)) <= 10


def test_small_talk_beside_a_hit_is_left_out_unless_it_answers_a_question(memory):
    turns = ["Is the boiler service on Friday?", "yep", "The boiler code is 4417.", "Noted.", "thanks, bye"]
    roles = cycle(["user", "assistant"])
    memory.add([{"role": next(roles), "content": text} for text in turns], session_id="s")
    text = memory.context("Is the boiler service on Friday, and what is the boiler code?").text
    assert re.findall("yep|Noted|bye", text) == ["yep"]


def test_a_list_is_given_whole_however_small_the_memory(memory):
    things = ["kettle", "lamp", "duvet", "tent", "printer", "rug", "toaster", "ladder", "mirror"]
    for thing in things:
        memory.add(f"just ordered a {thing}", session_id=thing)
    assert len(messages_in(memory.context("what have i ordered so far"))) == len(things)


@pytest.mark.parametrize(
    ("question", "old", "new"),
    [
        ("when do i play padel?", "i play padel on thursdays", "actually padel moved to tuesdays"),
        ("How much is my rent?", "My rent is 900 euros a month.", "The rent went up to 975 euros."),
    ],
)
def test_a_later_value_that_matches_weakly_is_cut_by_no_floor(memory, question, old, new):
    memory.add(["ugh the boiler broke again", old], session_id="first", at="2025-01-01")
    memory.add(["how do i get rust off a bike chain", new], session_id="second", at="2025-03-01")
    context = memory.context(question).text
    assert new in context
    assert "rust" not in context
    everything = memory.recall(question, scope="session")
    assert everything[0].text == new
    assert memory.recall(question, scope="session", min_score=everything[0].score) == everything[:1]


def test_a_statement_is_marked_while_the_fact_that_it_repeats_does_not_hold(memory):
    def lines(text):
        return [line for line in text.splitlines() if "6 years" in line or "asthma" in line]

    memory.add(
        "I've been vegetarian for 6 years. I have had asthma all my life.", session_id="a", at="2025-01-01"
    )
    before = lines(memory.profile().text)
    assert len(before) == 2
    assert "outdated" not in str(before)

    memory.add("I'm not vegetarian anymore", session_id="b", at="2025-03-01")
    for text in (memory.profile().text, memory.context("suggest dinner").text):
        asthma, diet = lines(text)[:2]
        assert "outdated" not in asthma
        assert re.search(r'outdated: "[^"]*vegetarian"', diet)

    memory.add("I'm vegetarian again", session_id="c", at="2025-05-01")
    assert "outdated" not in memory.profile().text
