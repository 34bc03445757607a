"""Signals and their fit, on candidates made up here. No database is needed."""

from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem import InvalidInputError
from kgmem.evaluation.fitting import Example, fit
from kgmem.evaluation.questions import Question
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.sketches import sketched_documents
from kgmem.recall import load_ranking
from kgmem.recall.candidates import Candidates
from kgmem.recall.meaning import meaning_of
from kgmem.recall.question import read_question
from kgmem.recall.scores import weighted_sum
from kgmem.recall.signals import SIGNALS, signals_of
from kgmem.store.search import Passage
from kgmem.text.terms import terms
from kgmem.text.traits import traits_of
from tests.support.embedders import StubEmbedder

NOW = datetime(2024, 6, 1, tzinfo=UTC)


def candidates(query, *sessions, embedder=None, times=None):
    """Each session is a list of "Speaker: text"."""
    embedder = embedder or load_embedder(DEFAULT_EMBEDDER)
    turns = [(s, p, *turn.split(": ", 1)) for s, own in enumerate(sessions) for p, turn in enumerate(own)]
    question = read_question(query, now=NOW, speakers=sorted({t[2] for t in turns if t[2] in query}))
    meaning, passages = meaning_of(embedder, question, ()), []
    for number, (session, position, speaker, text) in enumerate(turns):
        at = datetime.fromisoformat(times[session]).replace(tzinfo=UTC) if times else None
        ((vector, sketch),) = sketched_documents(embedder, [text])
        known = {
            "namespace": "n",
            "id": f"{number:03}",
            "kind": "message",
            "session_id": str(session),
            "position": position,
            "speaker": speaker,
            "role": "user",
            "time": at and at.timestamp(),
            "terms": " ".join(terms(text)),
            "sketch": sketch,
            "cosine": float(np.dot(vector, meaning.vector)),
            "keyword": len(question.terms.keys() & set(terms(text))),
            "from_vector_index": True,
            "links": [],
            "traits": traits_of(text, at),
        }
        passages.append(Passage(**dict.fromkeys(Passage._fields) | known))
    return Candidates(question, passages, meaning)


def values(name, c):
    return SIGNALS[name](c).tolist()


def test_like_words_find_the_items_of_a_list_that_share_no_word_with_the_question():
    texts = ["I took up the oboe in May.", "The lift is broken.", "My cello needs strings.", "We ate early."]
    c = candidates("Which instruments?", *([f"Ana: {text}"] for text in texts))
    oboe, lift, cello, meal = values("like_words", c)
    assert not c.coverage.any()
    assert min(oboe, cello) > max(lift, meal)


def test_with_no_word_vectors_meaning_and_terms_stand_in():
    c = candidates(
        "ferry times", ["Ana: ferry times"], ["Ana: ferry"], ["Ana: figs"], embedder=StubEmbedder()
    )
    both, one, none = values("like_words", c)
    assert (both, none) == (pytest.approx(1), 0)
    assert 0 < one < 1


def test_neighbours_supply_only_what_a_turn_lacks_and_only_in_its_session():
    c = candidates("kayak rudder", ["Ana: The kayak.", "Bo: A rudder.", "Ana: Kayak rudder."], ["Bo: Figs."])
    assert values("coverage_before", c) == pytest.approx([0, 0.5, 0, 0])


def test_a_reply_in_two_parts_answers_the_other_speakers_question():
    turns = ["Ana: Where is the kayak?", "Bo: Oh.", "Bo: In the shed.", "Bo: Anyway.", "Ana: Good."]
    answers = values("answers_match", candidates("kayak", turns))
    assert [value > 0 for value in answers] == [False, True, True, False, False]


def test_only_another_speakers_words_are_an_echo():
    c = candidates("job", ["Ana: A new job.", "Bo: A new job!"], ["Ana: A new job.", "Ana: A new job!"])
    assert values("echo", c) == [0, 2 / 5, 0, 0]


def test_an_echo_does_not_count_where_no_topic_is_asked_about():
    c = candidates("What did Bo say yesterday?", ["Ana: A new job.", "Bo: A new job!"])
    assert values("echo", c) == [0, 0]


def test_a_place_in_a_session_counts_the_strictly_better():
    c = candidates("x", ["Ana: a"] * 4, ["Ana: b"] * 2, embedder=StubEmbedder())
    assert c.place_in_session(np.array([0.2, 0.9, 0.2, 0.1, 0.1, 0.5])).tolist() == [1, 0, 1, 3, 1, 0]


def test_of_two_named_speakers_the_first_spoke():
    c = candidates("What did Bo tell Ana?", ["Ana: Figs.", "Bo: Dates.", "Cy: Plums."])
    assert (values("speaker", c), values("first_speaker", c)) == ([1, 1, 0], [0, 1, 0])


def test_closeness_to_a_period_falls_by_the_week_and_other_years_count_half():
    times = ["2024-05-08T12:00", "2024-05-16", "2023-05-08T12:00"]
    c = candidates("What was there on 8 May?", *[["Ana: Figs."]] * 3, times=times)
    assert values("said_in_period", c) == [1, 0, 0.5]
    assert values("near_period", c) == pytest.approx([1, np.exp(-1), 0.5])
    assert values("said_in_period", candidates("And on 8 May?", ["Ana: Figs."], times=times[2:])) == [1]


@pytest.mark.parametrize(
    ("query", "name", "wanted"),
    [
        ("Where did we sail?", "tells_which", 0),
        ("When did we sail?", "tells_when", 1),
        ("How many sailed?", "tells_how_many", 2),
    ],
)
def test_the_kind_of_answer_counts_only_when_asked_for(query, name, wanted):
    turns = ["Ana: We sailed to Texel.", "Ana: We sailed yesterday.", "Ana: Three of us sailed."]
    assert np.flatnonzero(values(name, candidates(query, turns))).tolist() == [wanted]
    assert not any(values(name, candidates("Why did we sail when it rained?", turns)))


def test_a_short_exact_note_beats_a_chatty_look_alike():
    chat = [
        "Bo: Any news about the gym?",
        "Ana: Yesterday I met Ilse and Oren at the lockers in Ghent Arena.",
    ]
    c, ranking = candidates("locker code", chat, ["Ana: Locker code: 4417"]), load_ranking("fitted")
    assert weighted_sum(signals_of(c, ranking.weights), ranking, len(c)).argmax() == 2


TEXT = st.lists(
    st.sampled_from(["tea ", "Ana ", "?", "yesterday ", "陶艺", "7 ", "it ", "in May "]), max_size=5
)
TURNS = st.lists(st.builds("{}: {}".format, st.sampled_from(["Ana", "Bo"]), TEXT.map("".join)), max_size=3)


@settings(max_examples=40)
@given(TEXT.map("".join), st.lists(TURNS, max_size=3), st.sampled_from([None, StubEmbedder()]), st.booleans())
def test_every_signal_is_between_0_and_1(query, sessions, embedder, dated):
    c = candidates(query, *sessions, embedder=embedder, times=["2024-05-30"] * 3 if dated else None)
    for name, column in signals_of(c, SIGNALS).items():
        assert column.shape == (len(c),), name
        assert ((column >= 0) & (column <= 1 + 1e-9)).all(), name


def examples(count):
    """Evidence drawn by a softmax of 3 * good - 2 * bad."""
    random, question = np.random.default_rng(0), Question(id="", text="", category="", evidence=("e",))
    for _ in range(count):
        signals = dict(zip(("good", "bad", "noise", "bridge"), random.random((4, 40)), strict=True))
        score = 3 * signals["good"] - 2 * signals["bad"] + random.gumbel(size=40)
        yield Example("c", question, range(40), signals | {"unseen": np.zeros(40)}, score == score.max())


def test_a_fit_recovers_the_weights_that_made_the_labels_from_any_start():
    start = {"good": 0.0, "bad": 0.0, "noise": 0.0, "bridge": 0.01, "unseen": 7.0}
    fitted = fit(list(examples(500)), start)
    assert fitted == pytest.approx(start | {"good": 3, "bad": -2}, abs=0.5)
    assert (fitted["bridge"], fitted["unseen"]) == (0.01, 7)
    assert fit(list(examples(500)), start | {"good": -30, "noise": 20}) == pytest.approx(fitted, abs=0.02)


def test_a_fit_needs_something_to_learn_from():
    with pytest.raises(InvalidInputError, match="evidence"):
        fit([], {"vector": 1})
