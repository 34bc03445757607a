"""Which version of a thing goes first, given the hits."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from kgmem import Hit, Hop
from kgmem.recall.explain import brought_by
from kgmem.recall.question import read_question
from kgmem.recall.rank.versions import asked_version_first

START = datetime(2024, 1, 1, tzinfo=UTC)
STAMPS = [f"My album holds {count} stamps." for count in (40, 55, 70)]


def said(texts, **fields):
    """One a month, and each matches a little less well than the one before."""
    hits = []
    for month, text in enumerate(texts):
        match = 0.9 - 0.05 * month
        own = {"id": str(month), "session_id": str(month), "at": START + timedelta(31 * month)} | fields
        hits.append(
            Hit(kind="message", namespace="n", text=text, score=match, signals={"vector": match}, **own)
        )
    return hits


def reordered(question, hits):
    return asked_version_first(read_question(question, now=START + timedelta(300), speakers=()), hits)


def order(question, hits):
    return "".join(hit.id for hit in reordered(question, hits))


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("How many stamps does my album hold?", "210"),
        ("How many stamps does my old album hold?", "210"),
        ("How many stamps did my album hold before?", "102"),
        ("How many stamps did my album hold originally?", "012"),
        ("How many stamps did my album hold previously? How many does it hold now?", "210"),
        ("How many stamps did my album hold in January 2024?", "012"),
        ("Why does my album hold stamps?", "012"),
        ("List all my stamps", "012"),
    ],
)
def test_the_question_chooses_the_version(question, expected):
    assert order(question, said(STAMPS)) == expected


def test_a_version_needs_no_value_that_can_be_parsed():
    texts = [
        "Any tips on rust? I keep my tools in the shed.",
        "By the way, I keep my tools under the stairs.",
    ]
    assert order("Where do I keep my tools?", said(texts)) == "10"
    assert order("Where do I keep my tools?", said(texts, session_id="one")) == "01"


def test_a_figure_is_updated_within_a_session():
    assert order("How many stamps does my album hold?", said(STAMPS, session_id="one")) == "210"


@pytest.mark.parametrize(
    "later",
    [
        "My sister's album holds 90 stamps.",
        "I bought 6 stamps today.",
        "My album holds 40 stamps, as I said.",
    ],
)
def test_a_look_alike_or_a_repeat_stays_below(later):
    assert order("How many stamps does my album hold?", said([STAMPS[0], later])) == "01"


@pytest.mark.parametrize("field", ["speaker", "namespace"])
def test_one_voice_does_not_update_another(field):
    hits = [replace(hit, **{field: name}) for hit, name in zip(said(STAMPS), ["Ana", "Tavi"], strict=False)]
    assert order("How many stamps does the album hold?", hits) == "01"


def test_the_top_ten_keep_their_hits_and_each_place_its_score():
    chance = random.Random(3)
    words = ["my", "album", "stamps", "now", "40", "$5", "Ana's", "it", ".", "?", "\n", "Porto", "", "切手"]
    for _ in range(100):
        texts = [" ".join(chance.choices(words, k=chance.randint(0, 9))) for _ in range(13)]
        hits = said(texts, **chance.choice([{}, {"at": None}]))
        after = reordered(chance.choice(["album stamps", "Where was my album before?", "?"]), hits)
        assert [hit.score for hit in after] == [hit.score for hit in hits]
        assert {hit.id for hit in after[:10]} == {hit.id for hit in hits[:10]}
        assert after[10:] == hits[10:]


@pytest.mark.parametrize(("field", "via"), [("updated_by", "UPDATES"), ("outdated_by", "SUPERSEDES")])
def test_the_hop_to_a_newer_fact_names_its_relationship(field, via):
    path = [Hop(via="vector", id="0", kind="message", text="")]
    message, fact = said(STAMPS[:2], path=path, **{field: "1"})
    assert brought_by(message, fact).path[-1].via == via
