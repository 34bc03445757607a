"""`Memory.answer` and query expansion, through the real litellm."""

import re
import threading
import uuid

import pytest

from kgmem import InvalidInputError, Memory, ModelError
from kgmem.answer import reword
from kgmem.answer.prompts import kind_of
from kgmem.models.llm import Chat
from tests.support.llm_server import MODEL, Scripted, reasoning_model

QUESTION = "Where is the spare key?"


@pytest.fixture(scope="module")
def namespace(server):
    """Messages alone, so that each thing said has one label in the prompt."""
    lines = {"key": "The spare key is under the fern.", "bins": "The bins go out on Tuesday."}
    messages = [{"role": "user", "content": text, "id": id} for id, text in lines.items()]
    with Memory(f"answer-{uuid.uuid4().hex}", **server, extractor="none") as memory:
        memory.add(messages, session_id="s", at="2024-05-08")
    return memory.namespace


@pytest.fixture
def memory(server, namespace, stub):
    with Memory(namespace, **server) as client:
        yield client


def citing(reply):
    """Fills {key} with the short id that the prompt gives the message about the key."""
    return lambda request: reply.format(
        key=re.search(r"\[(m\d+)\].*fern", request["messages"][-1]["content"])[1]
    )


def test_one_call_gives_the_answer_its_citations_and_its_cost(memory, stub):
    stub.script = [citing("Under the fern [{key}]")]
    answer = memory.answer(QUESTION)
    assert (answer.text, [hit.id for hit in answer.citations]) == ("Under the fern", ["key"])
    assert (answer.usage.calls, answer.usage.input_tokens, answer.usage.output_tokens) == (1, 100, 10)
    assert min(answer.timings.search_ms, answer.timings.answer_ms) > 0
    [request] = stub.requests
    assert (request["temperature"], request["max_tokens"]) == (0, 256)


@pytest.mark.parametrize(
    ("reply", "text", "cited"),
    [
        ("Answer: under the fern [{key}, m99].", "under the fern.", ["key"]),
        ("Under the fern ({key})", "Under the fern", ["key"]),
        ("Under the fern[{key}][{key}]", "Under the fern", ["key"]),
        ("Under the fern\nSources: {key}", "Under the fern", ["key"]),
        ("<think>the bins? [m2]</think>Under the fern [m99]", "Under the fern", []),
        ("In pots[m99] on the Mac (M33)", "In pots[m99] on the Mac (M33)", []),
        ("Unanswerable. [{key}]", "unanswerable", []),
        ("The memory does not say.", "unanswerable", []),
    ],
)
def test_citations_are_checked_against_what_was_shown(memory, stub, reply, text, cited):
    stub.script = [citing(reply)]
    answer = memory.answer(QUESTION)
    assert (answer.text, [hit.id for hit in answer.citations]) == (text, cited)


def test_with_no_evidence_no_model_is_called(memory, stub):
    answers = [
        memory.for_namespace("nobody").answer(QUESTION),
        memory.for_namespace("nobody").answer(QUESTION, steps=3),
        memory.answer(QUESTION, context_tokens=0),
        memory.answer(QUESTION, session_id="another"),
    ]
    assert {(answer.text, answer.usage.calls) for answer in answers} == {("unanswerable", 0)}
    assert not stub.requests


def test_a_model_that_refuses_temperature_still_answers(memory, stub):
    refusal = Scripted("'temperature' is not supported with this model", status=400)
    stub.script = [lambda request: refusal if "temperature" in request else Scripted("Under the", "length")]
    answer = memory.answer(QUESTION, temperature=0.5, max_tokens=2)
    assert (answer.text, answer.cut_off, answer.usage.calls) == ("Under the", True, 2)
    assert (stub.requests[0]["temperature"], stub.requests[1]["max_tokens"]) == (0.5, 2)


@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (Scripted(hang=True), "timed out"),
        (Scripted(status=429, headers={"Retry-After": "600"}), "rate-limited"),
        (Scripted(None), "empty"),
        (Scripted("<think>Under the fern</think>"), "empty"),
        (Scripted("[m1]"), "no answer"),
        (Scripted("Sorry, I cannot discuss keys.", "content_filter"), "content filter"),
        (Scripted("Under the", "error"), "broke off"),
    ],
)
def test_a_failing_model_gives_an_error_and_never_an_answer(server, namespace, stub, response, cause):
    stub.script = [response]
    chat = Chat(MODEL, timeout=0.2 if response.hang else None)
    with Memory(namespace, **server, llm=chat) as memory, pytest.raises(ModelError, match=cause):
        memory.answer(QUESTION)


@pytest.mark.parametrize("steps", [1, 2])
def test_a_reasoning_model_answers_with_the_defaults(memory, stub, steps):
    stub.script = [reasoning_model("Under the fern", 5_000)]
    answer = memory.answer(QUESTION, steps=steps)
    assert (answer.text, answer.cut_off, answer.usage.calls) == ("Under the fern", False, steps + 1)


@pytest.mark.parametrize("reason", ["length", "content_filter"])
def test_a_stopped_answer_gives_way_to_the_next_models(server, namespace, stub, reason):
    stub.script = [Scripted("Under the", reason), "Under the fern"]
    with Memory(namespace, **server, llm=[MODEL, "openai/next"]) as memory:
        answer = memory.answer(QUESTION)
    assert (answer.text, answer.cut_off) == ("Under the fern", False)


def test_a_cut_off_step_is_left_out(memory, stub):
    stub.script = [Scripted("NOTE: The key is under the\nSEARCH: fe", "length"), "Under the fern"]
    answer = memory.answer(QUESTION, steps=3)
    assert (answer.text, answer.steps) == ("Under the fern", ())


def test_with_no_llm_the_error_says_how_to_set_one(shared_client):
    with pytest.raises(ModelError, match="KGMEM_LLM"):
        shared_client.answer(QUESTION)


@pytest.mark.parametrize(
    "options", [{"steps": 0}, {"steps": 21}, {"kind": "hard"}, {"temperature": "hot"}, {"max_tokens": 0}]
)
def test_bad_options_are_refused_before_any_call(memory, stub, options):
    with pytest.raises(InvalidInputError, match=next(iter(options))):
        memory.answer(QUESTION, **options)
    assert not stub.requests


def test_only_the_open_domain_hint_allows_general_knowledge(memory, stub):
    stub.script = ["Under the fern"]
    kinds = ["single-hop", "multi-hop", "temporal", "open-domain", "false-premise"]
    assert [memory.answer(QUESTION, kind=kind).kind for kind in kinds] == kinds
    assert len(set(stub.prompts)) == 5
    assert ["general knowledge" in prompt for prompt in stub.prompts] == [False, False, False, True, False]


def test_the_same_question_gives_the_same_prompt(memory, stub):
    stub.script = ["Two days"]
    for _ in range(2):
        memory.answer("How long ago did I hide the key?", now="2024-05-10")
    assert stub.requests[0] == stub.requests[1]
    assert "Today is Friday, 2024-05-10" in stub.prompts[0]


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Where does Ilse live?", "single-hop"),
        ("What did Ilse say when she left?", "single-hop"),
        ("When did Ilse move?", "temporal"),
        ("How many weeks did the trip take?", "temporal"),
        ("How many trips did Ilse take?", "multi-hop"),
        ("What do Ilse and Bo both like?", "multi-hop"),
        ("Would Ilse enjoy a beekeeping course?", "open-domain"),
        ("Ilse sold her bees, right?", "false-premise"),
    ],
)
def test_the_hint_is_chosen_from_the_question(question, kind):
    assert kind_of(question) == kind


def test_rewordings_find_what_the_query_alone_does_not(memory, stub):
    stub.script = ["bins Tuesday"]
    scores = [{hit.id: hit.score for hit in memory.recall("zzq", expand=expand)} for expand in (False, True)]
    assert scores[1]["bins"] > scores[0].get("bins", 0)
    assert stub.prompts == ["zzq"]


@pytest.mark.parametrize("response", [Scripted(status=401), Scripted(None), Scripted("```\n```")])
def test_recall_goes_on_when_rewording_fails(memory, stub, response):
    stub.script = [response]
    assert [hit.id for hit in memory.recall(QUESTION, expand=True)] == [
        hit.id for hit in memory.recall(QUESTION)
    ]
    assert len(stub.requests) == 1


def test_at_most_three_distinct_rewordings_are_kept():
    reply = 'Here they are:\n1. "spare key"\n- Spare key\n* KEY\n\n2) extra key\n3. 2nd key\n4. other key'
    assert reword(Chat(lambda _: reply), "key") == ["spare key", "extra key", "2nd key"]


def test_rewording_gives_up_at_its_time_limit():
    released = threading.Event()
    assert reword(Chat(lambda _: released.wait() and "too late"), "key", time_limit=0.05) == []
    released.set()


def test_bad_options_are_refused_before_the_model_is_called(server, namespace):
    calls = []
    with Memory(namespace, **server, llm=calls.append) as memory:
        with pytest.raises(InvalidInputError, match="none fits"):
            memory.answer(QUESTION, context_tokens=5)
        with pytest.raises(InvalidInputError, match="limit"):
            memory.recall(QUESTION, limit=-1, expand=True)
    assert calls == []


def test_a_remembered_recommendation_does_not_allow_general_knowledge():
    assert kind_of("What did the doctor recommend?") == "single-hop"
    assert kind_of("Can you recommend a film for tonight?") == "open-domain"
