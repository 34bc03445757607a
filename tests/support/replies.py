"""Runs each command and each of the explorer's calls, and describes the keys of the JSON that comes back."""

import json
import uuid

from starlette.testclient import TestClient
from typer.testing import CliRunner

from kgmem.interfaces.langchain import KgmemRetriever
from kgmem.interfaces.web import create_app
from tests.support.llm_server import LLMServer
from tests.support.surface import typer_app

# The keys of these are data, such as the names of signals, stages and indexes.
MAPPINGS = {"candidates", "changed", "ids", "indexes", "milliseconds", "shares", "signals", "weights"}
TYPES = {bool: "boolean", int: "number", float: "number", str: "string", list: "array", dict: "object"}

QUESTION = "Where is the spare key?"
ANSWER = "Under the fern [m1]"
TURNS = [
    {"role": "user", "id": "home", "content": "I live in Porto."},
    {"role": "user", "id": "key", "content": "The spare key is under the fern."},
    {"role": "assistant", "id": "noted", "content": "I will remember that."},
]
THINGS = ["kayak", "ladder", "violin"]
LABELLED = {
    "sessions": [{"messages": [f"Is the {thing} dry?", f"The {thing} is dry."]} for thing in THINGS],
    "questions": [
        *({"question": f"dry {thing}", "evidence": [f"{thing} is dry"], "answer": "yes"} for thing in THINGS),
        {"question": "Who took the kayak?", "answer": "unanswerable"},
    ],
}


def keys(value, path="", found=None):
    """The path of each key in a JSON value, with its type. A null has none."""
    found = {} if found is None else found
    if path:
        found[path] = found.get(path) or TYPES.get(type(value))
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict):
                keys(item, f"{path}[]", found)
    elif isinstance(value, dict) and path.rpartition(".")[2] not in MAPPINGS:
        for name, item in value.items():
            keys(item, f"{path}.{name}", found)
    return found


class _Command:
    """Runs `kgmem ... --json` in this process, and keeps the keys under the command's name."""

    def __init__(self, env):
        self._env = env
        self.keys = {}

    def __call__(self, name, *arguments, code=0):
        arguments = [*name.split(), *map(str, arguments), "--json"]
        result = CliRunner().invoke(typer_app(), arguments, env=self._env, catch_exceptions=False)
        assert result.exit_code == code, (arguments, result.output)
        printed = json.loads(result.stdout)
        self.keys[name] = keys(printed, found=self.keys.get(name))
        return printed


def commands(server_env, folder):
    own = ("--namespace", f"surface-{uuid.uuid4().hex[:12]}")
    copy = ("--namespace", f"{own[1]}-copy")
    chat, export = folder / "chat.jsonl", folder / "export.jsonl"
    chat.write_text(json.dumps({"id": "chat", "messages": TURNS}) + '\n{"messages": [5]}\n')
    with LLMServer([ANSWER]) as llm:
        run = _Command(server_env | llm.env)
        run("demo")
        run("ingest", chat, *own, code=3)
        run("extract", "--redo", *own)
        run("recall", QUESTION, "--explain", "--context", *own)
        run("answer", QUESTION, "--scope", "session", *own)
        fact = run("assert", "Ana", "works_at", "Brightmill", "--valid-from", "2023-09-01", *own)
        run("facts", *own)
        run("facts", "--history", fact["id"], *own)
        run("retract", fact["id"], "--reason", "A mistake.", *own)
        run("status", "--check", *own)
        run("export", export, *own)
        run("restore", export, *copy)
        for namespace in (own, copy):
            run("forget", "--everything", "--yes", *namespace)
    return run.keys


def evaluations(server_env, folder):
    data, recalled = folder / "labelled.json", folder / "recall.jsonl"
    data.write_text(json.dumps(LABELLED))
    with LLMServer(["yes"]) as llm:
        run = _Command(server_env | llm.env)
        run("eval recall", data, "--out", recalled)
        run("eval regrade", recalled)
        run("eval compare", recalled, recalled)
        run("eval answers", data, "--out", folder / "answers.jsonl")
        run("eval answers", data, "--prompts", folder / "prompts.jsonl")
        run("eval ab", data, "-a", "k=1", "-b", "k=2", "--repeats", 1, "--out", folder / "ab")
        run("eval fit", data, "--out", folder / "weights.json")
        run("eval clean")
    return run.keys


def server_commands(folder):
    """These act on a whole server, so they get one of their own."""
    run = _Command({"KGMEM_HOME": str(folder / "home"), "NEO4J_URI": None})
    try:
        run("server start")
        run("server status")
        run("server logs")
        run("reembed", "Xenova/all-MiniLM-L6-v2")
    finally:
        run("server stop")
    return run.keys


def integrations(memory):
    """The explorer's replies, and the retriever's documents. `memory` is empty, and has an LLM."""
    memory.add(TURNS, session_id="chat")
    fact = memory.assert_fact("Ana", "works_at", "Brightmill", sources=["home"])
    app = create_app(memory)
    client = TestClient(app, "http://127.0.0.1", headers={"Authorization": f"Bearer {app.state.token}"})
    calls = [
        ("overview", {}),
        ("recall", {"query": QUESTION, "scope": "session"}),
        ("answer", {"query": QUESTION, "scope": "session", "steps": 1}),
        ("item", {"id": "key"}),
        ("item", {"id": fact.id}),
        ("session", {"id": "chat"}),
        ("neighbourhood", {"id": fact.id}),
        ("beliefs", {"containing": "Brightmill", "skip": 0}),
        ("retract", {"id": fact.id, "reason": "A mistake."}),
        ("reinstate", {"id": fact.id}),
    ]
    found = {"/health": keys(client.get("/health").json())}
    for name, body in calls:
        path = f"/api/{name}"
        response = client.post(path, json=body | {"namespace": memory.namespace})
        assert response.status_code == 200, (path, response.text)
        found[path] = keys(response.json(), found=found.get(path))
    found["refusal"] = keys(client.post("/api/item", json={}).json())
    document = KgmemRetriever(memory=memory).invoke(QUESTION)[0]
    found["KgmemRetriever"] = keys(document.metadata)
    return found
