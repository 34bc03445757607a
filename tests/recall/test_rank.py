"""The ranking function, its weights files and a request's options. No database is needed."""

import inspect
import json

import pytest

from kgmem import Memory
from kgmem.recall import RecallOptions, Request, load_ranking
from kgmem.recall.question import kind_of
from kgmem.recall.rank import rank
from kgmem.recall.rank.signals import FORMER_NAMES
from tests.support.candidates import apart, candidates

FITTED = load_ranking("fitted")
MONTHS = ["2024-01-10", "2024-02-10", "2024-03-10", "2024-04-10"]


def winners(c, ranking=FITTED, limit=10):
    return rank(c, ranking, limit).winners


def test_a_short_exact_note_beats_a_chatty_look_alike():
    chat = [
        "Bo: Any news about the gym?",
        "Ana: Yesterday I met Ilse and Oren at the lockers in Ghent Arena.",
    ]
    assert winners(candidates("locker code", chat, ["Ana: Locker code: 4417"]))[0] == 2


def test_ranking_twice_gives_the_same_whatever_was_ranked_between():
    c = candidates("kayak rudder", ["Ana: Is the kayak dry?", "Bo: All but the rudder."], *apart("Figs."))
    first = rank(c, FITTED, 10)
    rank(c, load_ranking("rrf"), 1)
    again = rank(c, FITTED, 10)
    assert (again.winners, again.scores.tolist()) == (first.winners, first.scores.tolist())
    assert sorted(first.winners) == [0, 1]


def test_what_is_excluded_passes_its_match_on_but_does_not_win():
    assert winners(candidates("kayak", ["Ana: Where is the kayak?", "Bo: Shed."], exclude=["000"])) == [1]


def test_a_question_with_no_topic_is_matched_by_who_and_when_alone():
    sessions = ["Bo: I said so yesterday."], ["Bo: The boiler leaks."]
    c = candidates("What did Bo say yesterday?", *sessions, times=["2024-04-01", "2024-05-31"])
    assert winners(c)[0] == 1
    assert not (c.match.overall.any() or c.match.coverage.any() or c.match.likeness.any())


def test_a_question_that_only_names_a_speaker_also_finds_what_others_say_of_them():
    c = candidates("Who is Bo?", ["Bo: The boiler leaks."], *apart("Bo is my dentist.", "Figs."))
    assert sorted(winners(c)) == [0, 1]


def test_a_weights_file_may_name_signals_that_were_renamed_or_dropped(tmp_path, monkeypatch):
    monkeypatch.setitem(FORMER_NAMES, "cosine", "vector")
    monkeypatch.setitem(FORMER_NAMES, "luck", None)
    path = tmp_path / "weights.json"
    path.write_text(json.dumps({"weights": {"cosine": 2, "luck": 1, "exact": 3}}))
    assert load_ranking(path).weights == {"vector": 2, "exact": 3}


def test_the_client_and_the_request_have_the_declared_options_with_the_same_defaults():
    _, _, *parameters = inspect.signature(Memory.recall).parameters.values()
    defaults = {parameter.name: parameter.default for parameter in parameters}
    assert defaults.keys() == RecallOptions.__annotations__.keys()
    for name in defaults.keys() - {"expand"}:
        assert getattr(Request("q"), name) == getattr(Request("q", **defaults), name), name


def test_the_newest_version_takes_the_best_place_unless_the_question_chooses_one():
    sessions = apart("My desk is number 7", "Desk lamp.", "My desk is number 8", "My desk is number 9")
    noise = {0: {"cosine": 0.99}}

    def versions(query):
        return [row for row in winners(candidates(query, *sessions, times=MONTHS, changes=noise)) if row != 1]

    assert versions("Which desk is mine?") == [3, 2, 0]
    for query in ("desk 7", "Which desk was mine originally?", "Which desk was mine in January?"):
        assert versions(query)[0] == 0, query


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Where does Ilse live?", "single-hop"),
        ("What did Ilse say when she left?", "single-hop"),
        ("What did the doctor recommend?", "single-hop"),
        ("When did Ilse move?", "temporal"),
        ("How many weeks did the trip take?", "temporal"),
        ("Which came first, the bees or the boat?", "temporal"),
        ("How many trips did Ilse take?", "multi-hop"),
        ("What do Ilse and Bo both like?", "multi-hop"),
        ("Would Ilse enjoy a beekeeping course?", "open-domain"),
        ("Can you recommend a film for tonight?", "open-domain"),
        ("Ilse sold her bees, right?", "false-premise"),
    ],
)
def test_a_questions_kind_follows_from_its_intents(question, kind):
    assert kind_of(question) == kind
