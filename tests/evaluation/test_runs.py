"""Saved runs, their summaries and comparisons. Expected figures are worked out by arithmetic."""

from dataclasses import replace

import pytest

from kgmem import ConflictError, InvalidInputError
from kgmem.evaluation import runs
from kgmem.evaluation.comparison import compare
from kgmem.evaluation.questions import Corpus, Question
from kgmem.evaluation.results import AnswerResult, Call, RecallResult, Verdict
from kgmem.evaluation.summaries import summarise


def run_of(results, path=None, **settings):
    kind = "recall" if isinstance(results[0], RecallResult) else "answers"
    header = runs.Header(kind=kind, settings=settings, questions=tuple(r.question.id for r in results))
    run = runs.start(header, path, resume=False)
    for result in results:
        run.record(result)
    return run


def recalled(id, hits, evidence=("e",), category="c", **more):
    question = Question(id=str(id), text="?", category=category, evidence=evidence)
    return RecallResult(question=question, hits=hits, **{"tokens": 10, "search_ms": 1} | more)


def answered(id, answer, gold="red door", category="single-hop", **more):
    question = Question(id=str(id), text="?", category=category, answer=gold)
    return AnswerResult(question=question, answer=answer, **more)


def finding(pattern, **settings):
    """A run that finds the evidence of each question marked 1."""
    return run_of([recalled(n, ("e",) if mark == "1" else ()) for n, mark in enumerate(pattern)], **settings)


def means(scores):
    return {name: pytest.approx(score["mean"]) for name, score in scores.items()}


def test_recall_is_a_mean_over_questions_not_over_evidence_or_categories():
    summary = summarise(
        run_of(
            [
                recalled(
                    1, ("a", None, "b"), ("a", "b", "c", "d"), "wide", in_budget=("a", "b", "c"), tokens=40
                ),
                recalled(2, ("x", "e"), in_budget=("e",), search_ms=2),
                recalled(3, ("e",), in_budget=("e",), search_ms=9),
            ],
            k=3,
        )
    )
    assert means(summary["scores"]) == {"recall": 250 / 3, "recall_all": 200 / 3, "in_budget": 275 / 3}
    assert means(summary["categories"]["wide"]) == {"recall": 50, "recall_all": 0, "in_budget": 75}
    assert summary["recall_at"] == pytest.approx({"1": 125 / 3, "3": 250 / 3})
    assert summary["search_ms"] == {"mean": 4, "median": 2, "p95": 9}
    assert summary["tokens"] == {"context": 20}


def test_false_premises_are_scored_apart_and_a_failure_is_no_refusal():
    calls = (Call(model="m", input_tokens=30, output_tokens=3),)
    summary = summarise(
        run_of(
            [
                answered(1, "red door", calls=calls * 2, verdict=Verdict(judge="j", correct=True)),
                answered(2, "red", calls=calls, verdict=Verdict(judge="j", correct=None)),
                answered(3, None, failure="It timed out.", verdict=Verdict(judge="j", correct=False)),
                answered(4, "unanswerable", None, "false-premise"),
                answered(5, None, None, "false-premise", failure="It timed out."),
            ]
        )
    )
    assert means(summary["scores"]) == {"f1": (100 + 200 / 3) / 3, "judged": 50, "refused": 50}
    assert summary["failures"] == 2
    assert summary["tokens"] == {"input": 30, "output": 3}
    assert len(summary["samples"]) == 3
    assert "Failed questions: 2." in summary["notes"][0]
    assert "left out of the judge's score: 1." in summary["notes"][1]


def test_a_run_survives_a_crash_in_the_middle_of_a_line(tmp_path):
    path = tmp_path / "run.jsonl"
    first, second = answered(1, "杭州 \ud83d\u2028"), answered(2, "red")
    header = run_of([first, second], path).header
    path.write_bytes(path.read_bytes()[:-20])
    resumed = runs.start(header, path, resume=True)
    assert resumed.results == [first]
    assert summarise(resumed)["not_asked"] == 1
    resumed.record(second)
    assert runs.load(path).results == [first, second]


def test_a_saved_run_is_neither_overwritten_nor_resumed_with_other_settings(tmp_path):
    path = tmp_path / "run.jsonl"
    header = run_of([recalled(1, ())], path, k=10).header
    with pytest.raises(ConflictError, match="--resume"):
        runs.start(header, path, resume=False)
    with pytest.raises(ConflictError, match="k = 10, not 5"):
        runs.start(replace(header, settings={"k": 5}), path, resume=True)
    with pytest.raises(ConflictError, match="other questions"):
        runs.start(replace(header, questions=("2",)), path, resume=True)


@pytest.mark.parametrize("content", [b"", b"\xff\xfe", b"[1]\n", b'{"role": "user"}\n'])
def test_a_file_that_is_no_run_is_refused(tmp_path, content):
    (tmp_path / "run.jsonl").write_bytes(content)
    with pytest.raises(InvalidInputError, match="not from `kgmem eval`"):
        runs.load(tmp_path / "run.jsonl")


def test_corrected_labels_change_the_score_and_void_the_verdict():
    result = answered(1, "blue", verdict=Verdict(judge="j", correct=False))
    corrected = Corpus(name="c", sessions=[], questions=[replace(result.question, answer="blue")])
    assert means(summarise(runs.relabelled(run_of([result]), [corrected]))["scores"]) == {"f1": 100}
    reworded = replace(corrected, questions=[replace(result.question, text="Which?")])
    with pytest.raises(ConflictError, match="run it anew"):
        runs.relabelled(run_of([result]), [reworded])


@pytest.mark.parametrize(
    ("a", "b", "difference", "verdict"),
    [
        ("0" * 10 + "1" * 10, "1" * 20, 50, "B is better"),
        ("1" * 20, "0" * 10 + "1" * 10, -50, "A is better"),
        ("0" * 10 + "1" * 10, "1" * 12 + "0" * 8, 10, "no difference"),  # 10 gained and 8 lost
        ("00", "11", 100, "no difference"),  # two coins agree half the time
        ("0101", "0101", 0, "no difference"),
        # Apart, the two intervals overlap widely. Paired, 8 gains and no loss arise once in 128 times.
        ("1" * 50 + "0" * 50, "1" * 58 + "0" * 42, 8, "B is better"),
    ],
)
def test_a_difference_inside_the_noise_is_no_difference(a, b, difference, verdict):
    compared = compare([finding(a)], [finding(b)])["scores"]["recall"]
    assert (compared["difference"], compared["verdict"]) == (difference, verdict)
    assert compared["noise_floor"] is None


def test_a_difference_smaller_than_that_between_repeats_is_no_difference():
    b = [finding("1" * 20)] * 2
    unsteady = compare([finding("1" * 20), finding("0" * 10 + "1" * 10)], b)["scores"]["recall"]
    assert (unsteady["difference"], unsteady["noise_floor"], unsteady["verdict"]) == (25, 50, "no difference")
    steady = compare([finding("0" * 10 + "1" * 10)] * 2, b)["scores"]["recall"]
    assert (steady["noise_floor"], steady["verdict"]) == (0, "B is better")


def test_a_comparison_names_what_changed_and_what_it_left_out():
    compared = compare([finding("111", k=10, scope="all")], [finding("11", k=5, scope="all")])
    assert (compared["questions"], compared["changed"]) == (2, {"k": [10, 5]})
    assert "the same labels: 1." in compared["notes"][0]


def test_unlike_runs_are_not_compared():
    with pytest.raises(InvalidInputError, match="two of a kind"):
        compare([finding("1")], [run_of([answered(0, "red")])])
    with pytest.raises(InvalidInputError, match="share no question"):
        compare([finding("1")], [run_of([recalled(0, (), evidence=("other",))])])
    with pytest.raises(InvalidInputError, match="does not repeat"):
        compare([finding("1", k=1), finding("1", k=2)], [finding("1")])
