"""A scripted server on loopback, for the real litellm to call. It answers in each provider's own form.

with LLMServer(["a reply", Scripted(status=429, headers={"Retry-After": "1"})]) as llm:
    subprocess.run(..., env=os.environ | llm.env)
    assert llm.requests[0]["temperature"] == 0
"""

import contextlib
import json
import socket
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "openai/scripted"


@dataclass(frozen=True)
class Scripted:
    """One response. With an error status, `content` is the error's message.

    `finish_reason` is sent as it is, so give the provider's own word. A text's embedding is `[len(text), 1]`.
    """

    content: str | None = "scripted failure"
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)  # more fields for the error, such as its code
    reasoning: str | None = None
    refusal: str | None = None
    hang: bool = False  # sends nothing until the server closes
    input_tokens: int = 100
    output_tokens: int = 10


class LLMServer:
    """Gives `script`'s entries in turn, and the last one ever after.

    An entry is a string, a Scripted, or a function from the request's body to either.
    """

    def __init__(self, script=("",)):
        self.script = list(script)
        self.requests = []
        self._closing = threading.Event()
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.port = self._http.server_port
        self.root = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.root}/v1"
        self.env = {"KGMEM_LLM": MODEL, "KGMEM_LLM_API_BASE": self.url}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    @property
    def prompts(self):
        """The last message of each request."""
        return [request["messages"][-1]["content"] for request in self.requests]

    def next_response(self, request):
        with self._lock:
            self.requests.append(request)
            entry = self.script.pop(0) if len(self.script) > 1 else self.script[0]
        entry = entry(request) if callable(entry) else entry
        scripted = Scripted(entry) if isinstance(entry, str) else entry
        if scripted.hang:
            self._closing.wait()
        return scripted


@contextlib.contextmanager
def configured(monkeypatch, script=("",)):
    """A server that KGMEM_LLM and KGMEM_LLM_API_BASE point at, with no API key set."""
    with LLMServer(script) as server:
        monkeypatch.delenv("OPENAI_API_KEY", raising=False)
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


@contextlib.contextmanager
def as_every_provider(monkeypatch, script=("",)):
    """A server that each provider's usual variables point at, with made-up keys."""
    look_up = socket.getaddrinfo

    def loopback_only(host, *args, **options):
        if host != "127.0.0.1":
            raise OSError(f"litellm ignored the scripted address, and asked for {host}")
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    with LLMServer(script) as server:
        for name in ("OPENAI", "VOYAGE", "NVIDIA_NIM"):
            monkeypatch.setenv(f"{name}_API_BASE", server.url)
        for name in ("ANTHROPIC", "GEMINI", "OLLAMA"):
            monkeypatch.setenv(f"{name}_API_BASE", server.root)
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("COHERE_API_BASE", f"{server.root}/v2/embed")
        monkeypatch.setenv("AWS_BEDROCK_RUNTIME_ENDPOINT", server.root)
        monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        monkeypatch.delenv("KGMEM_LLM_API_BASE", raising=False)
        for name in ("OPENAI", "ANTHROPIC", "GEMINI", "COHERE", "VOYAGE", "NVIDIA_NIM"):
            monkeypatch.setenv(f"{name}_API_KEY", "scripted")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "scripted")
        yield server


def reasoning_model(reply, thinking_tokens, *, shows_thinking=True):
    """A script's entry that thinks first, and is cut off if the request's limit leaves no room to reply."""

    def respond(request):
        limit = limit_of(request)
        reasoning = "Let me see." if shows_thinking else None
        if limit is not None and limit <= thinking_tokens:
            return Scripted("", "length", reasoning=reasoning, output_tokens=limit)
        return Scripted(reply, reasoning=reasoning, output_tokens=thinking_tokens + 10)

    return respond


def limit_of(request):
    """The limit on the reply's tokens, in OpenAI's or Ollama's words."""
    named = request.get("max_tokens") or request.get("max_completion_tokens")
    return named or request.get("options", {}).get("num_predict")


def texts_of(request):
    """The texts of an embedding request."""
    if "requests" in request:  # Gemini
        return [each["content"]["parts"][0]["text"] for each in request["requests"]]
    return request.get("input") or request.get("texts") or [request["inputText"]]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith("/api/show"):  # litellm asks Ollama about the model, and can do without
            scripted = Scripted(status=404)
        else:
            scripted = self.server.owner.next_response(request)
        if scripted.status == 200:
            form = next(form for ending, form in _FORMS.items() if path.endswith(ending))
            payload = form(request, scripted)
        else:
            error = {"message": scripted.content, "type": "scripted", "code": None}
            payload = {"error": error | scripted.error}
        body = json.dumps(payload, indent=2).encode()  # on many lines, as Google sends it
        with contextlib.suppress(ConnectionError):  # the client may have timed out
            self.send_response(scripted.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(body)} | scripted.headers
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _openai_chat(request, scripted):
    message = {"role": "assistant", "content": scripted.content}
    if scripted.reasoning:
        message["reasoning_content"] = scripted.reasoning
    if scripted.refusal:
        message["refusal"] = scripted.refusal
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request["model"],
        "choices": [{"index": 0, "message": message, "finish_reason": scripted.finish_reason}],
        "usage": {
            "prompt_tokens": scripted.input_tokens,
            "completion_tokens": scripted.output_tokens,
            "total_tokens": scripted.input_tokens + scripted.output_tokens,
        },
    }


def _ollama(_, scripted):
    return {
        "message": {"role": "assistant", "content": scripted.content},  # from /api/chat
        "response": scripted.content,  # from /api/generate
        "done": True,
        "done_reason": scripted.finish_reason,
        "prompt_eval_count": scripted.input_tokens,
        "eval_count": scripted.output_tokens,
    }


def _anthropic(request, scripted):
    return {
        "id": "scripted",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": [{"type": "text", "text": scripted.content}],
        "stop_reason": scripted.finish_reason,
        "usage": {"input_tokens": scripted.input_tokens, "output_tokens": scripted.output_tokens},
    }


def _gemini(_, scripted):
    content = {"role": "model", "parts": [{"text": scripted.content}]}
    return {
        "candidates": [{"content": content, "finishReason": scripted.finish_reason}],
        "usageMetadata": {
            "promptTokenCount": scripted.input_tokens,
            "candidatesTokenCount": scripted.output_tokens,
            "totalTokenCount": scripted.input_tokens + scripted.output_tokens,
        },
    }


def _bedrock(_, scripted):
    return {
        "output": {"message": {"role": "assistant", "content": [{"text": scripted.content}]}},
        "stopReason": scripted.finish_reason,
        "usage": {
            "inputTokens": scripted.input_tokens,
            "outputTokens": scripted.output_tokens,
            "totalTokens": scripted.input_tokens + scripted.output_tokens,
        },
    }


def _vectors(request):
    return [[float(len(text)), 1.0] for text in texts_of(request)]


def _openai_embeddings(request, _):
    rows = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(_vectors(request))]
    usage = {"prompt_tokens": 1, "total_tokens": 1}
    return {"object": "list", "model": request["model"], "data": rows[::-1], "usage": usage}


def _gemini_embeddings(request, _):
    return {"embeddings": [{"values": vector} for vector in _vectors(request)]}


def _bedrock_embeddings(request, scripted):
    if "inputText" in request:  # Titan
        return {"embedding": _vectors(request)[0], "inputTextTokenCount": 1}
    if "embedding_types" in request:
        return _cohere_embeddings(request, scripted)
    return {"id": "scripted", "embeddings": _vectors(request), "response_type": "embeddings_floats"}


def _cohere_embeddings(request, _):
    return {
        "id": "scripted",
        "embeddings": {"float": _vectors(request)},
        "response_type": "embeddings_by_type",
    }


_FORMS = {
    "/chat/completions": _openai_chat,
    "/api/chat": _ollama,
    "/api/generate": _ollama,
    "/messages": _anthropic,
    ":generateContent": _gemini,
    "/converse": _bedrock,
    "/embeddings": _openai_embeddings,
    "/api/embed": lambda request, _: {"embeddings": _vectors(request), "prompt_eval_count": 1},
    ":batchEmbedContents": _gemini_embeddings,
    "/invoke": _bedrock_embeddings,
    "/v2/embed": _cohere_embeddings,
}
