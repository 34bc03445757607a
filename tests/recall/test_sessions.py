"""Questions about a session as a whole."""

import uuid

import pytest

from kgmem import Memory, Message, Session
from kgmem.protocols import Extraction

NOW = "2024-05-09T12:00"  # a Thursday
TALKS = {
    "bees": ("2024-04-02", "I am starting two beehives on the allotment.", "Order the frames before May."),
    "tax": ("2024-05-06", "My tax return is late and the fine is 100 pounds.", "File an appeal this week."),
    "roof": ("2024-05-07", "The roof leaks above the nursery.", "Next, ring Ilse for a quote on slates."),
    "today": ("2024-05-09", "My kayak needs a new rudder.", "A chandler will stock one."),
}


class Summariser:
    name = "summariser"

    def extract(self, excerpt):
        return Extraction(summary="They planned the repair of a leak.")


def session(id, at, said, reply):
    texts = ["Hi there!", "Hello! How can I help you today?", said, reply, "ok thanks"]
    roles = ["user", "assistant"] * 3
    turns = [Message(text=text, role=role, at=at) for text, role in zip(texts, roles, strict=False)]
    return Session(id=id, messages=turns)


@pytest.fixture(scope="module")
def talks(shared_client):
    memory = shared_client.for_namespace(f"talks-{uuid.uuid4().hex}")
    memory.ingest([session(id, *TALKS[id]) for id in ("roof", "today", "bees", "tax")])
    return memory


@pytest.mark.parametrize(
    ("question", "options", "expected"),
    [
        ("What did we talk about last time?", {"current_session": "today"}, "roof"),
        ("What did we talk about last time?", {"current_session": "not begun"}, "today"),
        ("What did we talk about last time?", {"current_session": "today", "until": "2024-05-07"}, "tax"),
        ("What did we talk about last time?", {"as_of": "2024-05-01"}, "bees"),
        ("Where did we leave off?", {"current_session": "today"}, "roof"),
        ("What did we discuss in our first session?", {}, "bees"),
        ("What did we discuss on Monday?", {}, "tax"),
    ],
)
def test_the_session_that_is_meant_gives_its_telling_turns(talks, question, options, expected):
    hits = talks.recall(question, now=NOW, explain=True, **options)
    assert {hit.text for hit in hits} == set(TALKS[expected][1:])
    assert hits[0].score > 0.7
    assert hits[0].path[0].via == "HAS_MESSAGE"


def test_where_we_left_off_is_the_end(talks):
    assert "slates" in talks.recall("Where did we leave off?", current_session="today")[0].text


def test_a_day_with_no_session_gives_nothing_and_says_why(talks):
    hits = talks.recall("What did we discuss on Sunday?", now=NOW, explain=True)
    assert (hits, "No session" in hits.explanation.why_empty) == ([], True)


def test_a_summary_comes_first_and_a_session_that_only_asks_is_passed_over(memory, server):
    with Memory(memory.namespace, extractor=Summariser(), **server) as summarising:
        summarising.ingest([session("roof", *TALKS["roof"])])
    memory.add(["Hi!", "What did we talk about last time?"], session_id="new")
    hits = memory.recall("What did we talk about last time?")
    assert (hits[0].kind, {hit.session_id for hit in hits}) == ("summary", {"roof"})


def test_with_a_topic_the_session_only_leads(memory):
    for id, day in [("one", 1), ("two", 2), ("three", 3)]:
        memory.add(f"The budget is for room {id}.", session_id=id, at=f"2024-01-0{day}")
    hits = memory.recall("What did I say about the budget in our first conversation?")
    assert (hits[0].session_id, len(hits)) == ("one", 3)
