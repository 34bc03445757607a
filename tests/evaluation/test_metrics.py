"""Every expected value here is worked out by arithmetic, not taken from a run."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem.evaluation import metrics


@pytest.mark.parametrize(
    ("found", "k", "fraction", "whole"),
    [
        (["a", "x", "b", "c"], 4, 1, 1),
        (["a", "x", "b", "c"], 3, 2 / 3, 0),
        (["a", "x", "b", "c"], 1, 1 / 3, 0),
        (["a", "a", "a"], 3, 1 / 3, 0),
        ([None, None, "a", "b", "c"], 3, 1 / 3, 0),  # a fact or a document still takes a place
        ([], 10, 0, 0),
    ],
)
def test_recall_is_the_fraction_of_the_evidence_in_the_first_places(found, k, fraction, whole):
    assert metrics.recall(["a", "b", "c"], found, k) == pytest.approx(fraction)
    assert metrics.recall_all(["a", "b", "c"], found, k) == whole


@pytest.mark.parametrize(
    ("answer", "gold", "category", "score"),
    [
        ("The Red, bicycle!", "a red bicycle", "single-hop", 1),
        ("red bicycle", "red", "single-hop", 2 / 3),  # precision 1/2, recall 1
        ("9 June", "9 June 2021", "temporal", 4 / 5),  # precision 1, recall 2/3
        ("red red red", "red door", "single-hop", 2 / 5),  # a repeat matches once: 1/3 and 1/2
        ("salt and pepper", "pepper salt", "single-hop", 1),
        ("sand", "s", "single-hop", 0),  # "and" goes only as a word
        ("well-known", "wellknown", "single-hop", 1),  # punctuation is deleted, not made a space
        ("running shoes", "run shoe", "single-hop", 1),
        ("generous", "general", "single-hop", 1),  # Porter makes both "gener"; Porter2 keeps them apart
        ("is", "I", "single-hop", 0),
        ("", "red", "single-hop", 0),
        ("the", "the", "single-hop", 0),
        ("oboe, green tea", "tea, oboe, chess", "multi-hop", (2 / 3 + 1 + 0) / 3),
        ("oboe, green tea", "tea, oboe, chess", "single-hop", 2 / 3),
        ("yes", "Yes; she keeps bees", "open-domain", 1),
        ("yes", "Yes; she keeps bees", "single-hop", 2 / 5),
    ],
)
def test_f1_follows_the_official_rules(answer, gold, category, score):
    assert metrics.answer_f1(answer, gold, category) == pytest.approx(score)


@given(st.text(), st.text())
def test_token_f1_is_symmetric_and_bounded(one, other):
    assert 0 <= metrics.token_f1(one, other) == metrics.token_f1(other, one) <= 1


@pytest.mark.parametrize(
    ("answer", "refuses"),
    [
        ("Unanswerable.", True),
        ("That is not mentioned", True),
        ("", False),
        ("an unanswerable riddle", False),
    ],
)
def test_refusals(answer, refuses):
    assert metrics.is_refusal(answer) is refuses


def test_the_bootstrap_interval_matches_the_binomial_one():
    # 400 fair coins: the mean is 0.5 and its standard error 0.025, so 95% lies within 0.049 of it.
    coins = [0, 1] * 200
    assert metrics.interval(coins) == pytest.approx((0.451, 0.549), abs=0.005)
    assert metrics.interval(coins) == metrics.interval(sorted(coins))
    assert metrics.interval([0.25] * 9) == (0.25, 0.25)


@pytest.mark.parametrize(
    ("differences", "chance"),
    [([1, 1, 1], 2 / 8), ([1] * 5 + [0] * 20, 2 / 32), ([1, 1, 1, -1], 10 / 16), ([0, 0], 1)],
)
def test_the_chance_of_a_difference_matches_a_count_of_the_sign_patterns(differences, chance):
    assert metrics.chance_of(differences) == pytest.approx(chance, abs=0.025)


def test_a_percentile_is_one_of_the_values():
    assert metrics.percentile(range(1, 101), 95) == 95
    assert metrics.percentile([30, 10, 20], 50) == 20
    assert metrics.percentile([30, 10, 20], 95) == 30
