"""Each signal by itself, in a test that bears its name. No database is needed."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.recall.rank.signals import SIGNALS, signals_of
from kgmem.store.search import Link
from tests.support.candidates import apart, candidates
from tests.support.embedders import StubEmbedder


def values(name, c):
    return SIGNALS[name].measure(c).tolist()


def raised(name, c):
    """The rows where the signal is above 0."""
    return np.flatnonzero(values(name, c)).tolist()


@pytest.mark.parametrize("name", SIGNALS)
def test_every_signal_has_a_test_that_fails_without_it(name, monkeypatch):
    own = globals().get(f"test_{name}")
    assert own, f"Write test_{name} in this file."
    for constant in (0.0, 1.0):
        broken = replace(SIGNALS[name], measure=lambda c, constant=constant: np.full(len(c), constant))
        monkeypatch.setitem(SIGNALS, name, broken)
        with pytest.raises(AssertionError):
            own()


TEXT = st.lists(
    st.sampled_from(["tea ", "Ana ", "?", "yesterday ", "陶艺", "7 ", "it ", "in May "]), max_size=5
)
TURNS = st.lists(st.builds("{}: {}".format, st.sampled_from(["Ana", "Bo"]), TEXT.map("".join)), max_size=3)


@settings(max_examples=40)
@given(TEXT.map("".join), st.lists(TURNS, max_size=3), st.sampled_from([None, StubEmbedder()]), st.booleans())
def test_every_signal_is_between_0_and_1(query, sessions, embedder, dated):
    c = candidates(query, *sessions, embedder=embedder, times=["2024-05-30"] * 3 if dated else None)
    for name, column in signals_of(c, dict.fromkeys(SIGNALS, 1)).items():
        assert column.shape == (len(c),), name
        assert ((column >= 0) & (column <= 1 + 1e-9)).all(), name


# The text itself


def test_vector():
    texts = ["The boat sails at dawn.", "Figs are ripe.", "The ferry.", "Plums."]
    pending = {row: {"cosine": None} for row in (2, 3)}
    boat, figs, *no_vector = values("vector", candidates("ferry", *apart(*texts), changes=pending))
    assert boat > figs
    assert no_vector == pytest.approx([0.6**0.5, 0])


def test_like_words():
    texts = ["I took up the oboe in May.", "The lift is broken.", "My cello needs strings.", "We ate early."]
    c = candidates("Which instruments?", *apart(*texts))
    oboe, lift, cello, meal = values("like_words", c)
    assert not c.match.coverage.any()
    assert min(oboe, cello) > max(lift, meal)


def test_with_no_word_vectors_meaning_and_terms_stand_in():
    c = candidates("ferry times", *apart("ferry times", "ferry", "figs"), embedder=StubEmbedder())
    both, one, none = values("like_words", c)
    assert (both, none) == (pytest.approx(1), 0)
    assert 0 < one < 1


def test_keyword():
    assert values("keyword", candidates("ferry times", *apart("ferry times", "ferry", "figs"))) == [1, 0.5, 0]


def test_coverage():
    c = candidates("kayak rudder", *apart("Kayak rudder.", "Rudder.", "Kayak.", "A kayak.", "Figs."))
    both, rare, common, _, none = values("coverage", c)
    assert (both, rare + common, none) == pytest.approx((1, 1, 0))
    assert rare > common


def test_exact():
    c = candidates("locker code", *apart("Locker code: 4417", "The locker.", "What is the locker code?"))
    assert raised("exact", c) == [0]


# The conversation


def test_like_words_nearby():
    c = candidates("dessert recipe", ["Ana: A pudding.", "Bo: The recipe."], ["Bo: The recipe."])
    _, beside, alone = values("like_words_nearby", c)
    assert beside > alone == 0


def test_coverage_before():
    c = candidates("kayak rudder", ["Ana: The kayak.", "Bo: A rudder.", "Ana: Kayak rudder."], ["Bo: Figs."])
    assert values("coverage_before", c) == pytest.approx([0, 0.5, 0, 0])


def test_answers_match():
    turns = ["Ana: Where is the kayak?", "Bo: Oh.", "Bo: In the shed.", "Bo: Anyway.", "Ana: Good."]
    assert raised("answers_match", candidates("kayak", turns)) == [1, 2]


def test_answers_like_words():
    c = candidates("dessert", ["Ana: Any pudding?", "Bo: Plum."], ["Ana: A pudding.", "Bo: Plum."])
    assert raised("answers_like_words", c) == [1]


def around_a_match():
    turns = ["Ana: Figs.", "Bo: Kayak.", "Ana: Plums.", "Bo: Dates."]
    return candidates("kayak", ["Ana: Pears."], turns, embedder=StubEmbedder())


def test_next_turn():
    assert values("next_turn", around_a_match()) == pytest.approx([0, 1, 0, 0, 0])


def test_two_turns_back():
    assert values("two_turns_back", around_a_match()) == pytest.approx([0, 0, 0, 0, 1])


REPLYING = {0: {"replied_terms": frozenset({"new", "job"})}}


def test_echo():
    assert values("echo", candidates("job", *apart("A new job!", "A new job!"), changes=REPLYING)) == [
        2 / 5,
        0,
    ]


def test_an_echo_does_not_count_where_no_topic_is_asked_about():
    c = candidates("What did Bo say yesterday?", ["Bo: A new job!"], changes=REPLYING)
    assert values("echo", c) == [0]


def test_session_coverage():
    sessions = ["Ana: The kayak.", "Bo: Figs.", "Ana: A rudder."], ["Bo: Figs."]
    assert values("session_coverage", candidates("kayak rudder", *sessions)) == pytest.approx([1, 1, 1, 0])
    assert not raised("session_coverage", candidates("List every kayak rudder", *sessions))


def test_session_focus():
    c = candidates("kayak", ["Ana: The kayak."] * 3, *apart("The kayak.", "Figs."))
    *_, of_three, of_one, of_none = values("session_focus", c)
    assert of_three > of_one > of_none


def test_crowded():
    c = candidates("kayak rudder", ["Ana: Kayak rudder.", "Bo: Kayak.", "Ana: Figs."], ["Bo: Figs."])
    assert values("crowded", c) == pytest.approx([0, np.log(2) / 3, np.log(3) / 3, 0])


def test_a_place_in_a_session_counts_the_strictly_better():
    c = candidates("x", ["Ana: a"] * 4, ["Ana: b"] * 2, embedder=StubEmbedder())
    assert c.place_in_session(np.array([0.2, 0.9, 0.2, 0.1, 0.1, 0.5])).tolist() == [1, 0, 1, 3, 1, 0]


def test_said_again():
    sessions = apart("Help with my order", "I ordered figs.", "Help with my order!")
    assert raised("said_again", candidates("List my orders", *sessions)) in ([0], [2])
    for query in ("Where is my order?", "How many orders did I place?"):
        assert not raised("said_again", candidates(query, *sessions))


def test_current_session():
    assert raised("current_session", candidates("figs", *apart("Figs.", "Figs."), current_session="1")) == [1]
    assert not raised("current_session", candidates("figs", *apart("Figs.", "Figs.")))


def test_asked_session():
    c = candidates("What did I say of figs in our first chat?", *apart("Figs.", "Figs."))
    assert raised("asked_session", replace(c, question=replace(c.question, asked_sessions=["1"]))) == [1]
    assert not raised("asked_session", c)


def test_sums_up():
    turns = [
        "Ana: Hi!",
        "Ana: The boiler leaks.",
        "Ana: Ilse quoted 900 to replace the boiler.",
        "Ana: Boilers.",
    ]
    c = candidates("What did we talk about last time?", turns, changes={3: {"kind": "summary"}})
    greeting, little, much, summary = values("sums_up", c)
    assert summary > much > little > greeting == 0
    assert not raised("sums_up", candidates("Who quoted for the boiler?", turns))


# The graph


def linked(relationship, fan_out=1):
    """The change that links a row to the first."""
    return {"links": [Link(relationship, "000", fan_out, None, None)]}


def test_bridge():
    sessions = apart("My sister works for Brightmill.", *["Brightmill is in Ghent."] * 3)
    c = candidates("sister", *sessions, changes={1: linked("MENTIONS"), 2: linked("MENTIONS", fan_out=4)})
    seed, rare, common, unlinked = values("bridge", c)
    assert rare > common > seed == unlinked == 0
    named = {1: {"links": [Link("MENTIONS", "000", 1, "e", "Brightmill")]}}
    assert not raised("bridge", candidates("sister Brightmill", *sessions, changes=named))


def test_supports_fact():
    changes = {0: {"kind": "fact"}, 1: linked("SUPPORTED_BY")}
    sessions = apart("Ana owns a kayak.", "I bought it.", "I bought it.")
    assert raised("supports_fact", candidates("kayak", *sessions, changes=changes)) == [1]
    assert not raised("supports_fact", candidates("passport", *sessions, changes=changes))


def test_closer_statement():
    sessions = apart(
        "I own a kayak", "Figs are ripe, and I own a kayak.", "Figs are ripe, and I own a kayak."
    )
    changes = {0: {"kind": "fact", "is_statement": True}, 1: linked("SUPPORTED_BY")}
    c = candidates("Who owns a kayak?", *sessions, changes=changes)
    assert (raised("closer_statement", c), raised("supports_fact", c)) == ([1], [])
    assert not raised("closer_statement", candidates("Are the figs ripe?", *sessions, changes=changes))


# Who and when


def test_speaker():
    c = candidates("What did Bo tell Ana?", ["Ana: Figs.", "Bo: Dates.", "Cy: Plums."])
    assert values("speaker", c) == [1, 1, 0]


def test_first_speaker():
    turns = ["Ana: Figs.", "Bo: Dates.", "Cy: Plums."]
    assert values("first_speaker", candidates("What did Bo tell Ana?", turns)) == [0, 1, 0]
    assert not raised("first_speaker", candidates("What did Bo say?", turns))


def test_role():
    turns, assistant = ["Ana: The kayak.", "Bot: The kayak."], {1: {"role": "assistant"}}
    assert raised("role", candidates("Where is my kayak?", turns, changes=assistant)) == [0]
    assert raised("role", candidates("Which kayak did you suggest to me?", turns, changes=assistant)) == [1]
    assert not raised("role", candidates("Where is my kayak?", turns))


def around_8_may():
    times = ["2024-05-08T12:00", "2024-05-16", "2023-05-08T12:00"]
    return candidates("What was there on 8 May?", *apart("Figs.") * 3, times=times)


def test_said_in_period():
    """Other years count half, or in full if the likeliest year has nothing."""
    assert values("said_in_period", around_8_may()) == [1, 0, 0.5]
    last_year = candidates("And on 8 May?", *apart("Figs."), times=["2023-05-08T12:00"])
    assert values("said_in_period", last_year) == [1]


def test_near_period():
    assert values("near_period", around_8_may()) == pytest.approx([1, np.exp(-1), 0.5])


def test_about_period():
    sessions = apart("I sailed yesterday.", "I sailed yesterday.", "I sailed.")
    c = candidates("Who sailed on 8 May 2024?", *sessions, times=["2024-05-09", "2024-05-08", "2024-05-08"])
    assert values("about_period", c) == [1, 0, 0]


def test_latest():
    sessions = apart("I read a novel.", "I read a novel.", "Figs.")
    times = ["2021-01-01", "2022-01-01", "2023-01-01"]
    assert values("latest", candidates("The latest novel?", *sessions, times=times)) == [0.5, 1, 0]
    assert not raised("latest", candidates("Which novel?", *sessions, times=times))


# The kind of answer

ASKING = ["Ana: Figs? [a photo]", "Bo: Figs? I love them.", "Ana: Figs."]


def test_asks():
    assert raised("asks", candidates("figs", ASKING)) == [0]


def test_has_question():
    assert raised("has_question", candidates("figs", ASKING)) == [0, 1]


def sailing(query):
    turns = ["Ana: We sailed to Texel.", "Ana: We sailed yesterday.", "Ana: Three of us sailed."]
    return candidates(query, turns, times=["2024-05-09"])


def test_has_date():
    assert raised("has_date", sailing("Why did we sail?")) == [1]


def test_has_names():
    c = candidates("sail", *apart("We sailed.", "We sailed to Texel.", "We met Ilse and Oren on Texel."))
    none, one, three = values("has_names", c)
    assert three > one > none == 0


def test_tells_which():
    assert raised("tells_which", sailing("Where did we sail?")) == [0]
    assert not raised("tells_which", sailing("Why did we sail when it rained?"))


def test_tells_when():
    assert raised("tells_when", sailing("When did we sail?")) == [1]
    assert not raised("tells_when", sailing("Why did we sail when it rained?"))


def test_tells_how_many():
    assert raised("tells_how_many", sailing("How many sailed?")) == [2]
    assert not raised("tells_how_many", sailing("Why did we sail when it rained?"))


def test_tells_an_item():
    sessions, changes = apart("Pets are great.", "We got a dog."), {1: {"fact_count": 1}}
    assert raised("tells_an_item", candidates("What pets do I have?", *sessions, changes=changes)) == [1]
    assert not raised("tells_an_item", candidates("Do I have a pet?", *sessions, changes=changes))


# Reciprocal ranks


def test_keyword_rank():
    c = candidates("ferry times", *apart("ferry", "ferry times", "figs"))
    assert values("keyword_rank", c) == pytest.approx([61 / 62, 1, 0])


def test_vector_rank():
    c = candidates("ferry", *apart("figs", "ferry", "ferry times"), changes={2: {"from_vector_index": False}})
    assert values("vector_rank", c) == pytest.approx([61 / 62, 1, 0])


def test_graph_rank():
    assert values("graph_rank", around_a_match()) == [0, 1, 0, 1, 0]
