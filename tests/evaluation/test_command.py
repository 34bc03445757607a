"""`kgmem eval` from end to end: a real Neo4j, real models, and litellm against a scripted server."""

import json
import re
import time
import uuid

import pytest
from typer.testing import CliRunner

from kgmem.evaluation import namespaces, runs
from kgmem.evaluation.datasets import Dataset
from kgmem.interfaces.cli.app import app
from tests.support.llm_server import MODEL, Scripted, configured

LABELLED = {
    "sessions": [
        {"at": "2024-05-08", "messages": ["The spare key is under the fern.", "The boiler makes a noise."]},
        {"at": "2024-06-01", "messages": ["The ferry leaves from pier nine.", "The ferry ticket is green."]},
    ],
    "documents": [{"id": "tides", "text": "Spring tides follow the full moon."}],
    "questions": [
        {
            "question": "Where is the spare key?",
            "evidence": ["fern"],
            "answer": "fern pot",
            "category": "temporal",
        },
        {"question": "What about the ferry?", "evidence": ["pier", "ticket"], "answer": "pier nine"},
        {"question": "When do spring tides come?", "evidence": ["boiler"]},
        {"question": "Who stole the spare key?", "answer": "unanswerable"},
    ],
}
ANSWERS = {"Where": "<think>Hm.</think>the fern [m1]", "What": "Pier nine", "Who": "unanswerable"}


def reply_to(request):
    return ANSWERS[re.search(r"Question: (\w+)", request["messages"][-1]["content"])[1]]


def means(summary):
    return {name: round(score["mean"], 1) for name, score in summary["scores"].items()}


@pytest.fixture
def kgmem(server_env, monkeypatch, tmp_path):
    """Runs `kgmem eval` in a folder that holds mine.json. With --json it gives the object printed."""
    for name, value in server_env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.json").write_text(json.dumps(LABELLED))

    def run(arguments, code=0):
        result = CliRunner().invoke(app, ["eval", *arguments.split()], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


def test_recall_is_scored_saved_regraded_and_compared(kgmem, tmp_path, monkeypatch):
    summary = kgmem("recall mine.json -k 1 --budget 0 --out one.jsonl --json")
    assert means(summary) == {"recall": 50.0, "recall_all": 33.3}  # 1, 1/2 and 0
    assert runs.load(tmp_path / "one.jsonl").results[2].hits == (None,)  # the document took the place
    assert "in 1764 tokens" in kgmem("recall mine.json -k 2 --min-score 0 --scope session --out two.jsonl")

    monkeypatch.delenv("NEO4J_URI")
    monkeypatch.setenv("KGMEM_LOCAL_SERVER", "0")
    assert kgmem("regrade one.jsonl --json") == summary
    compared = kgmem("compare one.jsonl two.jsonl --json")
    assert compared["changed"]["k"] == [1, 2]
    assert compared["scores"]["recall"]["difference"] > 0
    assert "no difference" in kgmem("compare one.jsonl two.jsonl")


def test_evaluations_keep_to_their_own_namespaces_and_ingest_once(kgmem, memory):
    lookalike = memory.for_namespace(f"kgmem-eval-{memory.namespace}")
    for theirs in (memory, lookalike):
        theirs.add("Mine.", session_id="s")
    (corpus,) = Dataset("mine.json")
    filled = namespaces.fill(memory, corpus).memory
    before = filled.messages()
    assert len(before) == 4
    assert namespaces.fill(memory, corpus).memory.namespace == filled.namespace
    assert filled.messages() == before
    assert namespaces.fill(memory, corpus, "another extractor").memory.namespace != filled.namespace

    assert filled.namespace in kgmem("clean --json")["erased"]
    assert not filled.messages()
    assert [[m.text for m in theirs.messages()] for theirs in (memory, lookalike)] == [["Mine."]] * 2


def test_answers_get_a_line_each_and_regrade_with_no_model(kgmem, monkeypatch, tmp_path):
    with configured(monkeypatch, [reply_to]) as llm:
        output = kgmem("answers mine.json --out run.jsonl")
    assert re.findall(r"^(\S+)  mine:(\d)", output, re.MULTILINE) == [
        ("0.67", "1"),
        ("1.00", "2"),
        ("1.00", "4"),
    ]
    assert output.count("Sample") == 3
    assert (llm.requests[0]["temperature"], llm.requests[0]["max_tokens"]) == (0, 256)
    first = runs.load(tmp_path / "run.jsonl").results[0]
    assert (first.calls[0].raw, first.citations) == (ANSWERS["Where"], ("session_1:1",))

    summary = kgmem("regrade run.jsonl --json")
    assert means(summary) == {"f1": 83.3, "refused": 100}
    assert summary["tokens"] == {"input": 100, "output": 10}


def test_the_gold_category_reaches_the_prompt_only_by_flag_and_the_report_says_so(kgmem, monkeypatch):
    with configured(monkeypatch, [reply_to]) as llm:
        assert kgmem("answers mine.json --json")["notes"] == []
        assert "gold category" in kgmem("answers mine.json --gold-category --json")["notes"][0]
    assert ["never happened" in prompt for prompt in llm.prompts] == [False] * 5 + [True]
    assert not any("fern pot" in prompt for prompt in llm.prompts)


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (Scripted(hang=True), "timed out"),
        (Scripted(status=429, headers={"Retry-After": "600"}), "rate-limited"),
        (Scripted(content=None), "empty reply"),
    ],
)
def test_a_failing_model_is_recorded_and_only_its_question_is_asked_again(
    kgmem, monkeypatch, tmp_path, response, reason
):
    monkeypatch.setenv("KGMEM_LLM_TIMEOUT", "2")
    with configured(monkeypatch, [reply_to, reply_to, response, reply_to]) as llm:
        summary = kgmem("answers mine.json --out run.jsonl --json", code=3)
        assert (summary["failures"], means(summary)["refused"]) == (1, 0)
        failed = runs.load(tmp_path / "run.jsonl").results[2]
        assert failed.answer is None
        assert reason in failed.failure
        assert means(kgmem("answers mine.json --out run.jsonl --resume --json")) == {
            "f1": 83.3,
            "refused": 100,
        }
    assert len(llm.requests) == 4


def test_the_delay_falls_between_calls(kgmem, monkeypatch):
    arrivals = []
    with configured(monkeypatch, [lambda request: arrivals.append(time.monotonic()) or "fern"]):
        kgmem("answers mine.json --limit 2 --delay 0.4")
    first, second = arrivals
    assert second - first >= 0.4


def test_prompts_go_out_and_replies_come_back_as_json_lines(kgmem, tmp_path):
    assert kgmem("answers mine.json --prompts prompts.jsonl --json")["prompts"] == 3
    prompts = [json.loads(line) for line in (tmp_path / "prompts.jsonl").read_text().splitlines()]
    replies = [json.dumps({"id": prompt["id"], "reply": reply_to(prompt)}) for prompt in reversed(prompts)]
    (tmp_path / "replies.jsonl").write_text("\n".join(replies))
    summary = kgmem("answers mine.json --replies replies.jsonl --llm batch --json")
    assert (means(summary), summary["notes"]) == ({"f1": 83.3, "refused": 100}, [])
    assert summary["settings"]["reader"] == "batch"

    (tmp_path / "replies.jsonl").write_text("\n".join(replies[1:]))
    changed, missing = kgmem("answers mine.json --replies replies.jsonl --gold-category --json", 3)["notes"][
        ::2
    ]
    assert "prompts that have changed" in changed
    assert "no reply to prompt" in missing
    assert kgmem("answers mine.json --replies replies.jsonl --prompts more.jsonl --json")["prompts"] == 1


def test_the_judge_counts_only_a_clear_verdict(kgmem, monkeypatch):
    with configured(monkeypatch, [reply_to] * 3 + ["Correct.", "Correct in part, but wrong", "WRONG"]) as llm:
        summary = kgmem(f"answers mine.json --judge {MODEL} --out run.jsonl --json")
        assert summary["scores"]["judged"]["questions"] == 1
        assert "no clear verdict" in summary["notes"][0]
        assert means(kgmem(f"regrade run.jsonl --judge {MODEL} --json"))["judged"] == 50
    assert len(llm.requests) == 6
    assert json.loads(llm.prompts[3])["gold_answer"] == "fern pot"


def test_ab_repeats_each_side_and_extracts_anew_for_each_repeat(kgmem, monkeypatch, tmp_path):
    unseen = {"documents": [{"id": "unseen", "text": str(uuid.uuid4())}]}  # no earlier run has extracted it
    (tmp_path / "mine.json").write_text(json.dumps(LABELLED | unseen))
    extractions = []

    def model(request):
        if "Question: " in request["messages"][-1]["content"]:
            return reply_to(request)
        extractions.append(request)
        return "NONE"

    with configured(monkeypatch, [model]):
        compared = kgmem("ab mine.json -b extractor=llm --both max-tokens=32 --repeats 2 --out ab --json")
    assert len(extractions) == 4  # two sessions, twice
    assert (compared["runs"], compared["changed"]["extractor"]) == ([2, 2], ["rules", "LLMExtractor"])
    assert (compared["scores"]["f1"]["noise_floor"], compared["scores"]["f1"]["verdict"]) == (
        0,
        "no difference",
    )
    assert kgmem("compare ab/a ab/b --json") == compared


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("recall gone.json", "no file or folder"),
        ("recall mine.json --conversation other", "choose from mine"),
        ("recall mine.json --ranking gone.json", "Cannot read the ranking"),
        ("recall mine.json --min-score 2", "min_score"),
        ("recall mine.json --resume", "give it as --out"),
        ("recall mine.json --out mine.json", "exists"),
        ("recall mine.json --out mine.json/run.jsonl", "Cannot use"),
        ("answers mine.json", "No LLM is set"),
        ("answers mine.json --prompts mine.json", "exists"),
        ("answers mine.json --replies mine.json", "id: Field required"),
        ("ab mine.json -a colour=red", "is no setting"),
        ("ab mine.json -a k=many", "k: Input should be a valid integer"),
        ("regrade mine.json", "not from `kgmem eval`"),
        ("regrade run.jsonl --data mine.json --judge any", "not both"),
        ("answers mine.json --prompts prompts.jsonl --judge any", "Nothing is scored yet"),
        ("compare . .", "holds no run"),
    ],
)
def test_bad_input_gives_one_line_with_the_remedy(kgmem, tmp_path, arguments, complaint):
    (line,) = kgmem(arguments, code=1).splitlines()
    assert complaint in line
    assert json.loads((tmp_path / "mine.json").read_text()) == LABELLED
