import socket
import subprocess
import sys
import time
from email.utils import formatdate

import pytest

from kgmem.errors import InvalidInputError, ModelError
from kgmem.models import llm
from kgmem.models.llm import Chat, explain, load_llm, require, without_reasoning
from kgmem.protocols import Completion
from tests.support.llm_server import MODEL, LLMServer, Scripted, configured

HELLO = [{"role": "user", "content": "hello"}]


@pytest.fixture
def stub(monkeypatch):
    with configured(monkeypatch) as server:
        yield server


@pytest.fixture
def waits(monkeypatch):
    """The waits between requests, recorded and skipped."""
    taken = []
    monkeypatch.setattr(llm, "sleep", lambda seconds: seconds > 0 and taken.append(seconds))
    return taken


def attempts(chat):
    return list(chat.attempts(HELLO, temperature=0, max_tokens=50))


def test_a_reply_comes_with_its_usage_and_needs_no_key(stub):
    stub.script = [Scripted("hi", input_tokens=7, output_tokens=2)]
    [reply] = attempts(load_llm(None))
    assert (reply.text, reply.input_tokens, reply.output_tokens, reply.problem) == ("hi", 7, 2, None)
    assert stub.requests == [{"model": "scripted", "messages": HELLO, "temperature": 0, "max_tokens": 50}]


def test_failures_are_retried_a_bounded_number_of_times_and_nothing_is_printed(stub, waits, capfd):
    stub.script = [Scripted("out of order", status=503)]
    replies = attempts(Chat(MODEL))
    assert len(replies) == len(stub.requests) == 3
    assert waits == [0.5, 1.0]
    assert "out of order" in explain(replies)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("header", [lambda: "20", lambda: formatdate(time.time() + 20, usegmt=True)])
def test_retry_after_is_respected(stub, waits, header):
    stub.script = [lambda _: Scripted(status=429, headers={"Retry-After": header()}), "hi"]
    assert attempts(Chat(MODEL))[-1].text == "hi"
    assert waits == [pytest.approx(18, abs=3)]


def test_a_model_that_asks_for_a_long_wait_is_left_alone_for_that_long(stub, waits):
    stub.script = [Scripted(status=429, headers={"Retry-After": "3600"}), "hi"]
    chat = Chat(MODEL)
    assert "rate-limited" in explain(attempts(chat))
    assert [reply.sent for reply in attempts(chat)] == [False]
    assert (len(stub.requests), waits) == (1, [])


def test_a_timeout_is_named_and_not_retried(stub, monkeypatch):
    monkeypatch.setenv("KGMEM_LLM_TIMEOUT", "0.2")
    stub.script = [Scripted(hang=True)]
    [reply] = attempts(Chat(MODEL))
    assert "timed out after 0.2 s" in reply.problem


def test_a_server_that_is_down_is_named(monkeypatch, waits):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KGMEM_LLM_API_BASE", f"http://127.0.0.1:{reserved.getsockname()[1]}")
        assert "check that it is running" in explain(attempts(Chat(MODEL)))


def test_models_are_tried_in_order_and_only_as_far_as_needed(stub, monkeypatch):
    monkeypatch.setenv("KGMEM_LLM", "openai/locked, openai/mute,openai/good,openai/dear")
    by_model = {"locked": Scripted(status=401), "mute": Scripted(None), "good": "hi"}
    stub.script = [lambda request: by_model[request["model"]]]
    replies = attempts(load_llm(None))
    assert [request["model"] for request in stub.requests] == ["locked", "mute", "good"]
    assert (replies[-1].text, replies[-1].model) == ("hi", "openai/good")
    assert "API key" in replies[0].problem
    assert "empty" in replies[1].problem


def test_each_model_can_have_its_own_address(stub, monkeypatch):
    stub.script = [Scripted(status=404)]
    with LLMServer(["hi"]) as second:
        monkeypatch.setenv("KGMEM_LLM_API_BASE", f"{stub.url},{second.url}")
        assert attempts(Chat(["openai/a", "openai/b"]))[-1].text == "hi"
    assert [[r["model"] for r in server.requests] for server in (stub, second)] == [["a"], ["b"]]


def test_refused_options_are_dropped_and_remembered(stub):
    def picky(request):
        refused = [name for name in ("temperature", "max_tokens") if name in request]
        return Scripted(f"Unsupported parameter: '{refused[0]}'", status=400) if refused else "hi"

    stub.script = [picky]
    chat = Chat(MODEL, retries=0)
    assert [reply.text for reply in attempts(chat)] == ["", "", "hi"]
    assert [reply.text for reply in attempts(chat)] == ["hi"]


def test_reasoning_is_kept_raw_and_out_of_the_text(stub):
    stub.script = [
        Scripted("hi", reasoning="hmm"),
        "<think>hmm</think>hi",
        Scripted("", "length", reasoning="hm"),
    ]
    chat = Chat(MODEL)
    for _ in range(2):
        [reply] = attempts(chat)
        assert (reply.raw, reply.text) == ("<think>hmm</think>hi", "hi")
    assert "raise max_tokens" in explain(attempts(chat))


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("<think>a</think>b<THINKING>\nc</THINKING>", "b"),
        ("opened by the template</think>\nb", "b"),
        ("b <think>cut off", "b"),
        ("I think a < b", "I think a < b"),
    ],
)
def test_think_blocks_are_removed(raw, text):
    assert without_reasoning(raw) == text


@pytest.mark.parametrize(
    ("function", "problem"),
    [
        (lambda _: "hi\ud83d", None),
        (lambda _: Completion(text="hi\0"), None),
        (lambda _: " ", "empty"),
        (lambda _: None, "empty"),
        (lambda _: {"text": "hi"}, "returned a dict"),
        (lambda _: 1 / 0, "ZeroDivisionError"),
    ],
)
def test_a_function_is_called_once(function, problem):
    [reply] = attempts(Chat(function))
    assert problem in reply.problem if problem else reply.text == "hi\ufffd"


@pytest.mark.parametrize("spec", ["", "a,,b", [], 7, ["a", None]])
def test_a_bad_list_of_models_is_refused(spec):
    with pytest.raises(InvalidInputError):
        load_llm(spec)


@pytest.mark.parametrize(("name", "value"), [("KGMEM_LLM_TIMEOUT", "soon"), ("KGMEM_LLM_API_BASE", "a,b")])
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(InvalidInputError, match=name):
        load_llm(MODEL)


def test_with_no_model_the_error_says_how_to_set_one():
    with pytest.raises(ModelError, match="KGMEM_LLM"):
        require(load_llm(None))


WATCHED = """
import sys, time
from kgmem.models.llm import load_llm

def refuse_others(event, args):
    address = args[1] if event == "socket.connect" else args if event == "socket.getaddrinfo" else None
    if address and (address[0], int(address[1])) != ("127.0.0.1", int(sys.argv[1])):
        print("contacted", address[:2], flush=True)
        raise OSError("refused by the test")

sys.addaudithook(refuse_others)
chats = [load_llm(name) for name in ("ollama_chat/llama-3-local", "openai/llama-3-local")]
assert "litellm" not in sys.modules
for chat in chats:
    print(next(chat.attempts([{"role": "user", "content": "hello"}], temperature=0, max_tokens=9)).text)
time.sleep(0.5)  # litellm works out costs in a thread
"""


@pytest.mark.slow
def test_nothing_but_the_configured_address_is_contacted(stub):
    stub.script = [lambda request: "hi" if "messages" in request else Scripted(status=404)]
    command = [sys.executable, "-c", WATCHED, str(stub.port)]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("hi\nhi\n", "")
