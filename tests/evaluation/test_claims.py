import json
from datetime import UTC, datetime

import pytest

from benchmarks import claims, common, inflation, markers, recall
from kgmem import Message, Session
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus, Question


@pytest.fixture
def results(tmp_path):
    (tmp_path / "speed.json").write_text(json.dumps({"ms": 12.345, "runs": [{"n": 1000}], "none": None}))
    return tmp_path


def test_a_drifted_document_fails_until_it_is_written_again(results):
    page = results / "README.md"
    page.write_text(
        "Title\nIt takes <!--=speed.ms:.1f-->9.9<!--/--> ms at <!--=speed.runs.0.n:,--><!--/-->.\n"
    )
    assert "README.md:2: speed.ms is 12.3, not 9.9. Run with --write." in list(claims.drift(results, results))
    claims.write(results, results)
    assert "-->12.3<!--/--> ms at <!--=speed.runs.0.n:,-->1,000<!--/-->." in page.read_text()
    assert not list(claims.drift(results, results))


def test_a_marker_gives_the_difference_of_two_figures(results):
    assert "-->-987.7<!--/-->" in markers.filled("a <!--=speed.ms~speed.runs.0.n:+.1f--><!--/-->", results)


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("a <!--=speed.seconds-->1<!--/-->", "no figure"),
        ("a <!--=speed.runs-->1<!--/-->", "no figure"),
        ("a <!--=speed.none-->None<!--/-->", "no figure"),
        ("a <!--=speed.ms:d-->12<!--/-->", "no figure"),
        ("a <!--=size.mb-->1<!--/-->", "no size.json"),
        ("a <!--=speed.ms-->12.345", "broken"),
        ("<!--=speed.ms-->12.345<!--/--> a", "opens the line"),
        ("It finds 91.5% of it.", "looks measured"),
        ("It takes 30 ms.", "looks measured"),
        ("It is 3 times faster.", "looks measured"),
        ("It writes 1,200 messages a second.", "looks measured"),
        ("| fitted | 83.7 |", "looks measured"),
    ],
)
def test_a_number_that_no_result_backs_fails_and_is_not_filled_in(results, text, complaint):
    ((_, fault),) = markers.faults(text, results)
    assert complaint in fault
    assert markers.filled(text, results) == text


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!--=NAME.key-->1<!--/-->` or `30 ms`.",
        "```\n83.7% in 30 ms <!--=x.y-->\n```",
        "It stops after 15 minutes, needs Python 3.11, and gives a 95% interval.",
        "The target is 90%. <!--given-->",
    ],
)
def test_code_and_settings_pass(results, text):
    assert not list(markers.faults(text, results))


@pytest.mark.parametrize(
    ("fresh", "questions", "fails"), [(79.0, 40, False), (78.9, 40, True), (95, 40, False), (80, 39, True)]
)
def test_recall_may_fall_one_point_below_its_claim_and_no_more(fresh, questions, fails):
    saved = {"date": "2026-01-01", "set": {"recall": 80.0, "questions": 40}}
    measured = [("set", {"recall": fresh, "questions": questions})]
    assert bool(list(claims.shortfalls(measured, saved))) is fails


def test_the_verdict_names_what_was_measured_and_what_was_not():
    saved = {"own": {"recall": 80.0, "questions": 42}, "locomo": {"recall": 87.0, "questions": 867}}
    lines = list(claims.verdict({"own": {"recall": 81.0}}, saved | {"date": "2026-01-01"}))
    assert "Measured: recall@10 on own (42 questions) is 81.0; saved, 80.0." in lines
    assert "Not measured: recall@10 on locomo (867 questions)." in lines
    assert not any(line.startswith("Measured") for line in claims.verdict({}, saved))


def test_a_saved_result_names_the_processor_that_it_was_last_measured_on(tmp_path, monkeypatch):
    monkeypatch.setattr(common, "ROOT", tmp_path)
    monkeypatch.setattr(common, "RESULTS", tmp_path)
    common.save("speed", {"ms": 1, "processor": "that of an earlier run"})
    assert common.load("speed")["processor"] == common.processor() != ""


def test_the_projects_own_labels_all_resolve():
    assert sum(q.tests_recall for corpus in Dataset(recall.EVERYDAY) for q in corpus.questions) >= 40
    (coding,) = Dataset(inflation.CODING)
    assert sum(question.tests_recall for question in coding.questions) >= 15


def test_a_window_of_the_latest_tokens_holds_what_arithmetic_says():
    def session(id, day):
        at = datetime(2024, 1, day, tzinfo=UTC)
        return Session(id=id, at=at, messages=[Message(id=id, text="one two three", at=at)])

    question = Question(id="q", text="?", category="c", evidence=("early", "late"))
    corpus = Corpus(name="c", sessions=[session("early", 1), session("late", 31)], questions=[question])
    # Over 90 days, four sessions fall on days 22.5, 45, 67.5 and 90; the corpus's own on days 30 and 60.
    buried = inflation.bury(corpus, [session("x", 5)] * 4)
    assert [s.id for s in buried.sessions] == ["other-1", "early", "other-2", "late", "other-3", "other-4"]
    assert inflation.latest_window(buried, 8) == {"in_budget": 0, "tokens_for_all": 15}
    assert inflation.latest_window(buried, 9)["in_budget"] == 50
