"""A scripted OpenAI-compatible server on loopback, for the real litellm to call.

with LLMServer(["a reply", Scripted(status=429, headers={"Retry-After": "1"})]) as llm:
    subprocess.run(..., env=os.environ | llm.env)
    assert llm.requests[0]["temperature"] == 0
"""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MODEL = "openai/scripted"


@dataclass(frozen=True)
class Scripted:
    """One response. With an error status, `content` is the error's message."""

    content: str | None = "scripted failure"
    finish_reason: str = "stop"
    status: int = 200
    headers: dict = field(default_factory=dict)
    reasoning: str | None = None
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
        self.url = f"http://127.0.0.1:{self.port}/v1"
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


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        scripted = self.server.owner.next_response(request)
        payload = _body(request, scripted)
        if self.path.endswith("/api/chat") and scripted.status == 200:  # Ollama's own form
            payload = {"message": payload["choices"][0]["message"], "done": True}
        body = json.dumps(payload).encode()
        with contextlib.suppress(ConnectionError):  # the client may have timed out
            self.send_response(scripted.status)
            headers = {"Content-Type": "application/json", "Content-Length": len(body)} | scripted.headers
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def _body(request, scripted):
    if scripted.status != 200:
        return {"error": {"message": scripted.content, "type": "scripted", "code": None}}
    message = {"role": "assistant", "content": scripted.content}
    if scripted.reasoning:
        message["reasoning_content"] = scripted.reasoning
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
