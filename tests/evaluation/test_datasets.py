import gzip
import json
from collections import Counter
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgmem import InvalidInputError
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Question, sample


def written(path, value):
    path.write_text(json.dumps(value))
    return path


def locomo(name, qa):
    turns = [{"speaker": "Ana", "dia_id": f"D1:{n}", "text": f"Turn {n}"} for n in range(1, 7)]
    conversation = {"speaker_a": "Ana", "session_1": turns, "session_1_date_time": "2:30 pm on 3 April, 2021"}
    return {"sample_id": name, "conversation": conversation, "qa": qa, "observation": {"x": "A LABEL"}}


def longmemeval(name):
    return {
        "question_id": name,
        "question_type": "multi-session",
        "question": "How many hives?",
        "question_date": "2021/04/09 (Fri) 10:00",
        "answer": 3,
        "answer_session_ids": ["answer_1"],
        "haystack_session_ids": ["answer_1", "answer_1"],
        "haystack_dates": ["2021/04/02 (Fri) 10:00", "2021/04/01 (Thu) 10:00"],
        "haystack_sessions": [
            [{"role": "user", "content": "", "has_answer": True}, {"role": "user", "content": "Hello"}],
            [{"role": "user", "content": ""}, {"role": "user", "content": "Three hives", "has_answer": True}],
        ],
    }


def own(**changes):
    messages = ["The key is under the fern.", {"role": "assistant", "content": "The key?  Noted.", "id": "a"}]
    question = {"question": "Where is the key?", "evidence": ["UNDER  the fern", "a"]}
    return {
        "sessions": [{"id": "s", "at": "2024-05-08", "messages": messages}],
        "questions": [question],
    } | changes


def test_locomo_evidence_is_read_however_untidy_and_categories_get_their_true_names(tmp_path):
    evidence = [["D1:1; D1:2", "D1:1"], ["D:1:3"], ["D1:05", "D9:9"], ["D"], ["D1:6"]]
    qa = [{"question": "?", "category": n, "evidence": e, "answer": 7} for n, e in enumerate(evidence, 1)]
    (corpus,) = Dataset(written(tmp_path / "l.json", [locomo("a", []), locomo("b", qa)]), ["b"])
    assert [(q.category, q.evidence, q.tests_recall) for q in corpus.questions] == [
        ("multi-hop", ("D1:1", "D1:2"), True),
        ("temporal", ("D1:3",), True),
        ("open-domain", ("D1:5",), True),
        ("single-hop", (), False),
        ("false-premise", ("D1:6",), False),
    ]
    assert corpus.questions[0].answer == "7"
    assert corpus.questions[0].now == datetime(2021, 4, 3, 14, 30, tzinfo=UTC)
    assert "LABEL" not in repr(corpus.sessions)


def test_longmemeval_reads_alike_as_a_list_and_as_a_folder_with_its_labels_hidden(tmp_path):
    records = [longmemeval("q1"), longmemeval("q2_abs")]
    (folder := tmp_path / "split").mkdir()
    (folder / "NOTES.txt").write_text("not data")
    for record in records:
        (folder / f"{record['question_id']}.json.gz").write_bytes(gzip.compress(json.dumps(record).encode()))
    answerable, unanswerable = corpora = list(Dataset(written(tmp_path / "all.json", records)))
    assert list(Dataset(folder)) == corpora
    assert answerable.questions[0].evidence == ("session_2:2",)
    assert answerable.questions[0].now == datetime(2021, 4, 9, 10, tzinfo=UTC)
    assert unanswerable.questions[0].unanswerable
    assert not any(label in repr(unanswerable.sessions) for label in ("answer", "_abs"))


def test_own_evidence_is_an_id_or_a_quotation(tmp_path):
    (corpus,) = Dataset(written(tmp_path / "mine.json", own()))
    assert corpus.questions == [
        Question(
            id="mine:1",
            text="Where is the key?",
            category="other",
            evidence=("s:1", "a"),
            now=datetime(2024, 5, 8, tzinfo=UTC),
        )
    ]


def test_own_questions_can_be_about_files_beside_them(tmp_path):
    written(tmp_path / "chat.json", [{"role": "user", "content": "I keep bees."}])
    (tmp_path / "guide.md").write_text("# Bees\n\nThey swarm in May.")
    questions = [
        {"question": "Pets?", "evidence": ["keep bees"]},
        {"question": "Car?", "answer": "Unanswerable"},
    ]
    written(tmp_path / "mine.json", {"files": ["chat.json", "guide.md"], "questions": questions})
    (corpus,) = Dataset(tmp_path)
    assert corpus.questions[0].evidence == (corpus.sessions[0].messages[0].id,)
    assert corpus.questions[1].unanswerable
    assert len(corpus.documents) == 1


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (own(questions=[{"question": "?", "evidence": ["the key"]}]), "is in 2 messages"),
        (own(questions=[{"question": "?", "evidence": ["the moon"]}]), "is in 0 messages"),
        (own(questions=[{"question": "?", "evidense": ["a"]}]), "questions.0.evidense: Unknown key"),
        (own(questions=[{"question": "?"}]), "has no label"),
        (own(questions=[{"question": " ", "answer": "x"}]), "is empty"),
        (own(questions=[{"question": "?", "answer": "x", "id": 1}] * 2), "same id"),
        (own(questions=[{"question": "?", "answer": "x", "now": "soon"}]), "not a time"),
        (own(questions="none"), "questions: Input should be a valid list"),
        (own(sessions=[]), "no messages"),
        (own(files=["gone.json"]), "no file or folder"),
        (locomo("a", [{"question": "?", "category": 9}]), "qa.0.category"),
        ([locomo("a", [])] * 2, "'a' twice"),
        ([{"role": "user", "content": "Hi"}], "no labelled questions"),
        ([], "no labelled questions"),
    ],
)
def test_bad_labels_are_refused_with_the_place_and_the_reason(tmp_path, content, complaint):
    with pytest.raises(InvalidInputError, match=complaint) as error:
        list(Dataset(written(tmp_path / "mine.json", content)))
    assert "mine.json" in str(error.value)


def test_a_damaged_file_is_refused_rather_than_scored_in_part(tmp_path):
    (tmp_path / "cut.json").write_text(json.dumps([locomo("a", []), locomo("b", [])])[:-50])
    with pytest.raises(InvalidInputError, match=r"cut\.json"):
        list(Dataset(tmp_path))


def test_an_unknown_conversation_is_refused_with_those_there_are(tmp_path):
    with pytest.raises(InvalidInputError, match="choose from a"):
        list(Dataset(written(tmp_path / "l.json", [locomo("a", [])]), ["z"]))


def questions_of(categories):
    return [Question(id=str(n), text="?", category=category) for n, category in enumerate(categories)]


def test_a_limit_keeps_the_mix_of_categories():
    questions = questions_of("a" * 60 + "b" * 30 + "c" * 10)
    assert Counter(q.category for q in sample(questions, 20)) == {"a": 12, "b": 6, "c": 2}
    assert Counter(q.category for q in sample(questions, 3)) == {"a": 1, "b": 1, "c": 1}
    assert sample(questions, 20, seed=1) != sample(questions, 20) == sample(questions, 20)


@given(st.text("abcd", max_size=40), st.integers(1, 45))
def test_a_larger_limit_only_adds_questions(categories, limit):
    questions = questions_of(categories)
    fewer, more = sample(questions, limit), sample(questions, limit + 1)
    assert len(set(fewer)) == min(limit, len(questions))
    assert fewer == [question for question in more if question in fewer]


def test_locomo_has_the_number_of_scorable_questions_that_its_notes_give(shared_data):
    corpora = Dataset(shared_data / "locomo-dev.json")
    assert sum(question.tests_recall for corpus in corpora for question in corpus.questions) == 867
