"""Each provider's ways of cutting off, refusing and failing, through the real litellm."""

import pytest

from kgmem import Completion, LLMExtractor, Message
from kgmem.answer import reword
from kgmem.models import llm
from kgmem.models.llm import THINKING_TOKENS, Chat, explain
from kgmem.protocols import Excerpt
from tests.support.llm_server import MODEL, Scripted, as_every_provider, limit_of, reasoning_model

CLAUDE = "anthropic/claude-sonnet-4-5"
GEMINI = "gemini/gemini-2.5-flash"
BEDROCK = "bedrock/amazon.nova-pro-v1:0"
OLLAMA = "ollama/scripted"
PROVIDERS = [MODEL, CLAUDE, GEMINI, BEDROCK, OLLAMA]
CUT = "ASSERT t1 | I | lives_in | New"
WHOLE = f"{CUT} Orleans"
EXCERPT = Excerpt(session_id="s", messages=[Message(id="m", text="I live in New Orleans.")])


@pytest.fixture
def stub(monkeypatch):
    with as_every_provider(monkeypatch) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    taken = []
    monkeypatch.setattr(llm, "sleep", lambda seconds: seconds > 0 and taken.append(seconds))
    return taken


def attempts(chat):
    return list(chat.attempts([{"role": "user", "content": "hello"}], temperature=0, max_tokens=256))


def values(extraction):
    return [claim.value for claim in extraction.claims]


@pytest.mark.parametrize("shows_thinking", [True, False])
@pytest.mark.parametrize("model", [MODEL, OLLAMA])
def test_a_model_found_to_think_is_given_room_from_then_on(stub, model, shows_thinking):
    stub.script = [reasoning_model("hi", 5_000, shows_thinking=shows_thinking)]
    chat = Chat(model)
    assert [attempts(chat)[-1].text for _ in range(2)] == ["hi", "hi"]
    assert list(map(limit_of, stub.requests)) == [256, 256 + THINKING_TOKENS, 256 + THINKING_TOKENS]


@pytest.mark.parametrize(
    "first",
    [
        Scripted("In New", "length", output_tokens=256),
        Scripted("In New", "length", reasoning="Let me see."),
        Scripted("<think>Let me", "length"),
    ],
)
def test_thinking_that_leaves_room_for_only_part_of_a_reply_is_noticed(stub, first):
    stub.script = [first, "In New Orleans"]
    assert attempts(Chat(MODEL))[-1].text == "In New Orleans"


def test_a_reply_that_is_only_long_gets_no_more_room(stub):
    stub.script = [Scripted("word " * 256, "length", output_tokens=256)]
    [reply] = attempts(Chat(MODEL))
    assert "raise max_tokens" in reply.problem


@pytest.mark.parametrize("model", ["openai/gpt-5", "openai/o3"])
def test_a_listed_reasoning_model_costs_one_call_though_litellm_refuses_its_temperature(stub, model):
    stub.script = [reasoning_model(WHOLE, 5_000, shows_thinking=False)]
    extraction = LLMExtractor(model, max_calls=1).extract(EXCERPT)
    assert (values(extraction), extraction.report.calls, len(stub.requests)) == (["New Orleans"], 1, 1)


@pytest.mark.parametrize(
    "refusal",
    [
        Scripted("This model's maximum context length is 8192 tokens.", status=400),
        Scripted("max_tokens is too large: 25256. This model supports at most 8192.", status=400),
        Scripted("Request too large for tokens per minute", status=413),
    ],
)
def test_a_server_with_no_place_for_that_room_is_asked_without_a_limit(stub, refusal):
    thinker = reasoning_model("hi", 1_000)
    stub.script = [lambda request: refusal if (limit_of(request) or 0) > 8_192 else thinker(request)]
    assert attempts(Chat(MODEL))[-1].text == "hi"


def test_a_model_that_never_stops_thinking_is_given_up_on(stub):
    stub.script = [reasoning_model("hi", 10**6)]
    assert "used up its tokens" in explain(attempts(Chat(MODEL)))
    assert len(stub.requests) == 2


def test_rewording_and_extraction_work_with_a_reasoning_model_and_the_defaults(stub):
    stub.script = [reasoning_model("spare key", 5_000)]
    assert reword(Chat(MODEL), "key") == ["spare key"]
    stub.script = [reasoning_model(WHOLE, 5_000)]
    extraction = LLMExtractor(MODEL).extract(EXCERPT)
    assert (values(extraction), extraction.report.calls) == (["New Orleans"], 2)


STOPPED = [
    (MODEL, Scripted(CUT, "length"), "cut off"),
    (MODEL, Scripted(CUT, "max_output_tokens"), "cut off"),
    (MODEL, Scripted(CUT, "content_filter"), "content filter"),
    (MODEL, Scripted(CUT, refusal="I cannot help with that."), "refused"),
    (MODEL, Scripted(CUT, "error"), "broke off"),
    (MODEL, Scripted(CUT, "abort"), "broke off"),
    (MODEL, Scripted(CUT, "insufficient_system_resource"), "broke off"),
    (MODEL, Scripted(status=400, error={"code": "content_filter"}), "content filter"),
    (OLLAMA, Scripted(CUT, "length"), "cut off"),
    ("ollama_chat/scripted", Scripted(CUT, "length"), "cut off"),
    (CLAUDE, Scripted(CUT, "max_tokens"), "cut off"),
    (CLAUDE, Scripted(CUT, "model_context_window_exceeded"), "cut off"),
    (CLAUDE, Scripted(CUT, "refusal"), "refused"),
    (GEMINI, Scripted(CUT, "MAX_TOKENS"), "cut off"),
    (GEMINI, Scripted(CUT, "RECITATION"), "content filter"),
    (GEMINI, Scripted(CUT, "MALFORMED_RESPONSE"), "broke off"),
    (BEDROCK, Scripted("Sorry, the model cannot answer this.", "guardrail_intervened"), "content filter"),
]


@pytest.mark.parametrize(("model", "stopped", "cause"), STOPPED)
def test_a_stopped_reply_is_never_used_and_the_next_model_is_tried(stub, model, stopped, cause):
    stub.script = [stopped]
    alone = LLMExtractor(model).extract(EXCERPT)
    assert (values(alone), list(alone.unread), reword(Chat(model), "key")) == ([], ["m"], [])
    assert cause in alone.error
    stub.script = [stopped, WHOLE]
    assert values(LLMExtractor([model, "openai/next"]).extract(EXCERPT)) == ["New Orleans"]
    assert stub.requests[-1]["model"] == "next"


@pytest.mark.parametrize(
    ("model", "reason"),
    [
        (MODEL, "eos"),
        (MODEL, "normal"),
        (OLLAMA, "stop"),
        (CLAUDE, "end_turn"),
        (GEMINI, "STOP"),
        (BEDROCK, "end_turn"),
    ],
)
def test_a_finished_reply_is_used_whatever_the_word_for_it(stub, model, reason):
    stub.script = [Scripted(WHOLE, reason)]
    assert values(LLMExtractor(model).extract(EXCERPT)) == ["New Orleans"]


def test_a_reply_that_ends_on_the_limit_is_cut_off_whatever_a_gateway_says(stub):
    stub.script = [Scripted("word " * 256, "stop", output_tokens=256)]
    assert attempts(Chat(MODEL))[-1].cut_off


def test_a_functions_filtered_reply_is_not_used():
    extraction = LLMExtractor(lambda _: Completion(text=CUT, finish_reason="content_filter")).extract(EXCERPT)
    assert (values(extraction), list(extraction.unread)) == ([], ["m"])


def test_a_filtered_reply_that_a_dump_marks_as_used_is_not_replayed(tmp_path):
    LLMExtractor(lambda _: Completion(text=CUT, finish_reason="stop"), dump=tmp_path).extract(EXCERPT)
    [dump] = tmp_path.iterdir()
    dump.write_text(dump.read_text().replace('"stop"', '"content_filter"'))
    replayed = LLMExtractor(replay=tmp_path).extract(EXCERPT)
    assert (values(replayed), list(replayed.unread)) == ([], ["m"])


@pytest.mark.parametrize("model", PROVIDERS)
@pytest.mark.parametrize(
    "asking",
    [
        {"headers": {"retry-after-ms": "20000", "Retry-After": "1"}},
        {"headers": {"Retry-After": "20"}},
        {
            "error": {
                "details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "20.0s"}]
            }
        },
    ],
)
def test_the_wait_that_a_provider_asks_for_is_taken(stub, waits, model, asking):
    stub.script = [Scripted(status=429, **asking), "hi"]
    assert attempts(Chat(model))[-1].text == "hi"
    assert waits == [pytest.approx(18, abs=3)]


@pytest.mark.parametrize("model", PROVIDERS)
def test_a_gateways_504_is_retried_and_not_called_a_timeout(stub, waits, model):
    stub.script = [Scripted("upstream is away", status=504)]
    said = explain(attempts(Chat(model)))
    assert "HTTP 504 (upstream is away)" in said
    assert (len(stub.requests), "KGMEM_LLM_TIMEOUT" in said) == (3, False)


@pytest.mark.parametrize(
    ("model", "spent"),
    [
        (MODEL, Scripted(status=429, error={"code": "insufficient_quota"})),
        (MODEL, Scripted(status=402)),
        (CLAUDE, Scripted("Your credit balance is too low to access the API.", status=400)),
        (GEMINI, Scripted(status=429, error={"details": [{"violations": [{"quotaId": "RequestsPerDay"}]}]})),
    ],
)
def test_a_spent_quota_is_named_and_not_retried(stub, waits, model, spent):
    stub.script = [spent]
    assert "credit or quota" in explain(attempts(Chat(model)))
    assert (len(stub.requests), waits) == (1, [])


def test_an_option_that_a_gateway_refuses_deep_in_its_error_is_dropped(stub):
    refusal = Scripted("Provider returned error", status=400, error={"metadata": {"raw": "no temperature"}})
    stub.script = [lambda request: refusal if "temperature" in request else "hi"]
    assert attempts(Chat(MODEL))[-1].text == "hi"


def test_a_provider_that_says_not_to_retry_is_not_asked_again(stub, waits):
    stub.script = [Scripted(status=500, headers={"x-should-retry": "false"})]
    assert len(attempts(Chat(CLAUDE))) == 1


@pytest.mark.parametrize(
    ("model", "cause"), [("nobody/scripted", "provider/model name"), (CLAUDE, "API key")]
)
def test_what_litellm_refuses_by_itself_is_no_call(stub, waits, monkeypatch, model, cause):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    [reply] = attempts(Chat(model))
    assert (reply.sent, stub.requests, cause in reply.problem) == (False, [], True)
