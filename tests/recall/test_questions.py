"""How questions are read, on everyday wordings and their look-alikes. No database is needed."""

import logging

import pytest

from kgmem.answer import prompts
from kgmem.recall import Request
from kgmem.recall.intents import intents_of
from kgmem.recall.question import kind_of, read_question
from kgmem.text.entities import other_names
from tests.support.candidates import NOW

PLAIN = """
What is my last name?
Remind me of the last four digits of my card.
When is my first aid course?
When was my first aid course?
What is my daughter's first name?
What was my first language?
Did I book first class?
When is my first lesson?
Who lived on the first floor?
When does the last train leave?
Did I finish The Last of Us?
Where did I put the first-aid kit?
Which bank is my current account with?
Now, where is the key?
Am I used to the cold?
Which glue do I use to mend shoes?
Do I have a dog?
Does Ilse have a car?
Has the parcel arrived?
Have I paid the rent?
What do I have to bring?
What car does Bo have?
What address did I give?
Which class did I book?
What business does Bo run?
Which bus do I take?
What status does my order have?
Which of my cars did I sell?
What news did Bo have?
Is the hotel all-inclusive?
Do I like olives at all?
What do I take every morning?
Where is my shopping list?
How many days did the trip take?
What are you doing?
"""
SEVERAL = """
List all my orders
Please list the books I mentioned.
Show me every invoice.
Tell me everything about Ilse.
Which cities did I visit?
What board games does Bo own?
What kinds of plants do I grow?
What are Ilse's hobbies?
Who are my neighbours?
What has Ilse painted?
Where have we been on holiday?
How many bikes do I own?
Which people did I invite?
"""
ABOUT_SESSIONS = {
    "last_session": """
What did we talk about last time?
what were we discussing last time
Where did we leave off?
Let's pick up where we left off.
Where were we?
Recap our last conversation, please.
Can you summarise our previous chat?
Remind me what we were working on last time.
What did I tell you last time?
What happened in the last session?
What did we talk about the last time we spoke?
catch me up on last time
what were we talking about
whats the last thing we talked about
""",
    "first_session": """
What did we discuss in our first session?
What was our very first conversation about?
What did I ask the first time we talked?
remind me what we chatted about the very first time
""",
    "session": """
What did we discuss on Monday?
What did we talk about yesterday?
Summarise yesterday's conversation.
What were we working on last week?
""",
}
NOT_ABOUT_SESSIONS = """
What did I order last time?
When was the last time I saw Ilse?
When is my first session with the physio?
How did my last call with the bank go?
Where did I leave it?
Where were we on holiday?
Which ferry did we discuss?
What was the last thing we bought?
"""


def lines(text):
    return text.strip().splitlines()


@pytest.mark.parametrize("question", lines(PLAIN))
def test_a_plain_question_asks_for_no_list_and_no_end_of_time(question):
    assert not intents_of(question) & {"latest", "earliest", "several"}


@pytest.mark.parametrize("question", lines(SEVERAL))
def test_a_list_is_asked_for(question):
    assert "several" in intents_of(question)


@pytest.mark.parametrize(
    ("question", "intent"),
    [
        ("What was my last order?", "latest"),
        ("What is the last book I read?", "latest"),
        ("Which was the last train I took?", "latest"),
        ("Where do I work now?", "latest"),
        ("What is my current first aid grade?", "latest"),
        ("What was my first car?", "earliest"),
        ("Where did we first meet?", "earliest"),
        ("Where did I use to live?", "earliest"),
        ("What was my last name before?", "earliest"),
    ],
)
def test_an_end_of_time_is_asked_for(question, intent):
    assert intent in intents_of(question)


@pytest.mark.parametrize("intent", ABOUT_SESSIONS)
def test_a_session_is_asked_for_as_a_whole(intent):
    for text in lines(ABOUT_SESSIONS[intent]):
        question = read_question(text, now=NOW)
        assert (intent in question.intents, question.is_only_about_sessions) == (True, True), text


@pytest.mark.parametrize("text", lines(NOT_ABOUT_SESSIONS))
def test_other_firsts_and_lasts_name_no_session(text):
    question = read_question(text, now=NOW)
    assert not (question.names_a_session or question.is_only_about_sessions)


def test_answers_and_recall_read_a_question_alike():
    assert prompts.kind_of is kind_of


@pytest.mark.parametrize(
    ("name", "known", "expected"),
    [
        ("Kat", ["Katarina", "Kathmandu Airport 2"], ["Katarina"]),
        ("Katarina", ["Kat"], ["Kat"]),
        ("Kat", ["Katarina", "Katarina Novak"], ["Katarina", "Katarina Novak"]),
        ("Ilse Varga", ["Ilse"], ["Ilse"]),
        ("Philippa", ["Philippa Strand"], ["Philippa Strand"]),
        ("Green", ["Green Tea"], []),
        ("Kat", ["Katarina", "Katherine"], []),
        ("Katarina", ["Kat", "Katherine"], []),
        ("Ilse Varga", ["Ilse", "Ilse Brandt"], []),
        ("Paul", ["Paula"], []),
    ],
)
def test_a_short_name_and_a_full_one_go_together_unless_another_fits(name, known, expected):
    assert other_names(name, known) == expected


@pytest.mark.parametrize("value", [{"gte": 1}, {"in": [1, 2]}, {">": 0}, {"NOT": "x"}, {"gt": 1, "lt": 5}])
def test_an_operator_in_where_is_still_equality_and_is_warned_of(value, caplog):
    with caplog.at_level(logging.WARNING, "kgmem"):
        assert Request("q", where={"n": value}).where == {"n": value}
    assert "only tests equality" in caplog.text


def test_an_ordinary_object_in_where_is_not_warned_of(caplog):
    Request("q", where={"size": {"width": 1}, "in": 2})
    assert not caplog.text
