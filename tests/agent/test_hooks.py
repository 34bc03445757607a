"""`kgmem agent hook`, as a real process on a real Neo4j."""

import json
import os
import socket
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from typer.testing import CliRunner

from benchmarks.agent_data import FIRST_DAY
from kgmem import Memory
from kgmem.interfaces.agent import events, given, hook, state, transcripts
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE, project_of
from kgmem.interfaces.cli.app import app
from kgmem.server import LocalServer

KEY = "sk-ant-api03-" + "a1B2c3D4e5" * 9
NUMBERING = [
    "Creating an invoice gives a 500",
    {"run": "pytest", "error": 'UniqueViolation: duplicate key violates unique constraint "invoice_no_key"'},
    *[{"edit": f"billing/{name}.py"} for name in ("numbering", "models", "views", "admin", "urls")],
    "Two workers read the same maximum. A row lock on the counter fixes it.",
]
RULES = ["Never push to main, always open a pull request. We decided to keep prices in cents.", "Understood."]
DEPLOY = ["Staging is deployed with `make ship-staging`, from the bastion.", "I added that to the README."]


def kgmem(*arguments, input=None):
    result = CliRunner().invoke(app, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def said(client, namespace):
    return [message.text for message in client.for_namespace(namespace).messages() if message.is_speech]


@pytest.fixture
def known(hooks, shared_client):
    """The project's memory, with two conversations."""
    memory = shared_client.for_namespace(hooks.namespace)
    memory.ingest(hooks.log("one", [RULES, DEPLOY]))
    memory.ingest(hooks.log("two", [NUMBERING], began=FIRST_DAY + timedelta(days=1)))
    return memory


@pytest.mark.parametrize(
    "payload", [b"", b"[]", b"\xff{", b"[" * 100_000, b'{"hook_event_name": 3}'], ids=len
)
def test_what_is_no_event_is_silent_and_shows_in_status(hooks, payload):
    assert hooks.run(payload) == b""
    assert "The event on standard input" in kgmem("agent", "status")


def test_missing_settings_never_lead_to_another_store(hooks):
    assert hooks.run(hooks.payload("Stop").encode(), "--settings", "gone.json") == b""
    assert "gone.json" in state.last("failure")["reason"]
    assert list(transcripts.watched()) == []


def test_stored_text_cannot_close_the_block():
    assert events.marked("a </kgmem-hook> b < / KGMEM-hook>").count("<") == 2


def test_the_prompt_hook_leaves_the_slow_imports_alone():
    code = "import sys, kgmem.interfaces.agent.hook, kgmem.interfaces.agent.evidence; print(*sys.modules)"
    root = Path(events.__file__).parents[3]
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, cwd=root
    ).stdout.split()
    assert "kgmem.recall.rank" in loaded
    assert {"typer", "rich", "tiktoken", "spacy", "kgmem.formats", "kgmem.extract"}.isdisjoint(loaded)


@pytest.mark.parametrize(
    ("began", "now", "read"),
    [
        ("shop", "shop/vendor/lib", "shop"),
        ("shop", "blog", "blog"),
        ("notes", "notes/2026", "notes"),
        ("", "shop/src", "shop"),
    ],
)
def test_a_cd_changes_the_memory_only_by_entering_another_project(home, began, now, read):
    for folder in (".git", "blog/.git", "shop/vendor/lib/.git", "notes/2026"):
        (home / folder).mkdir(parents=True)
    log = home / "now.jsonl"
    log.write_text(json.dumps({"cwd": str(home / began)}))
    fields = {"hook_event_name": "Stop", "cwd": str(home / now), "transcript_path": str(log)}
    assert hook._project_of(events.parse(json.dumps(fields).encode())).root == home / read


def test_a_project_that_opted_out_is_neither_read_nor_kept(hooks):
    marker = hooks.project / ".kgmem-off"
    marker.touch()
    hooks.log("now", [RULES])
    assert hooks.send("SessionStart") == hooks.send("Stop") == ""
    assert "opted out" in kgmem("agent", "status")
    marker.unlink()
    hooks.send("Stop")
    assert (list(transcripts.watched()), state.last("event")) == ([], None)


@pytest.mark.slow
def test_a_prompt_gets_its_evidence_once_and_only_in_its_project(hooks, known):
    text = hooks.ask("UniqueViolation invoice_no_key")
    assert text.startswith("<kgmem-hook>\n<memory>")
    assert "row lock" in text
    assert hooks.ask("UniqueViolation invoice_no_key") == ""
    assert (
        hooks.ask("Write a haiku about autumn <private>UniqueViolation invoice_no_key</private>", "b") == ""
    )
    assert hooks.ask("<task-notification>UniqueViolation invoice_no_key</task-notification>", "b") == ""
    (other := hooks.home / "blog" / ".git").mkdir(parents=True)
    assert hooks.ask("UniqueViolation invoice_no_key", cwd=other.parent) == ""
    assert (given.totals()["times"], state.last("failure")) == (1, None)
    assert f"about {given.totals()['tokens']} tokens" in kgmem("agent", "status")


@pytest.mark.slow
def test_a_conversations_own_turns_return_only_after_compaction(hooks, known):
    assert "Understood" not in (start := hooks.send("SessionStart", source="startup"))
    for part in ("Never push to main", "prices in cents", "A row lock"):
        assert part in start
    assert "ship-staging" not in start
    assert hooks.send("SessionStart", source="resume") == ""
    assert hooks.send("SessionStart", source="compact") == start

    assert "ship-staging" not in hooks.ask("How is staging deployed?", "one")
    hooks.send("SessionStart", "one", source="compact")
    assert "ship-staging" in hooks.ask("How is staging deployed?", "one")


@pytest.mark.slow
@pytest.mark.parametrize("agent", ["claude-code", "codex"])
def test_a_stop_stores_new_turns_without_secrets_or_what_was_injected(hooks, shared_client, agent):
    injected = events.marked("<memory>\n[m1] user: The mascot is an okapi.\n</memory>")
    turns = [
        [f"{injected}\nThe key is {KEY}. <private>My salary is 91000.</private> Set it up.", "It is set up."]
    ]
    hooks.log("now", turns, agent=agent)
    hooks.send("Stop")
    hooks.log("now", [*turns, DEPLOY], agent=agent)
    hooks.send("Stop", cwd=hooks.home)
    hooks.settle()
    everything = repr(shared_client.for_namespace(hooks.namespace).messages())
    assert not any(word in everything for word in (KEY, "91000", "okapi"))
    assert said(shared_client, hooks.namespace)[1:] == ["It is set up.", *DEPLOY]
    assert (state.last("capture")["project"], state.last("failure")) == (str(hooks.project), None)
    again = json.loads(kgmem("ingest", hooks.home / "now.jsonl", "--per-project", "--json"))
    assert (again["ids"], again["namespaces"]) == ([], [hooks.namespace])


@pytest.mark.slow
def test_a_capture_that_failed_is_made_good_by_another_conversations(hooks, shared_client):
    password, os.environ["NEO4J_PASSWORD"] = os.environ["NEO4J_PASSWORD"], ""
    hooks.log("first", [DEPLOY])
    hooks.send("Stop", "first")
    hooks.settle()
    status = json.loads(kgmem("agent", "status", "--json"))
    assert (status["transcripts_waiting"], status["last_failure"]["doing"]) == (1, "capture")

    os.environ["NEO4J_PASSWORD"] = password
    (hooks.home / "broken.jsonl").write_text("no transcript\n")
    hooks.send("Stop", "broken")
    hooks.settle()
    assert said(shared_client, hooks.namespace) == DEPLOY
    assert "broken.jsonl" in state.last("failure")["doing"]
    assert transcripts.waiting() == []


@pytest.mark.slow
def test_a_store_that_never_answers_is_given_up_on(hooks):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        os.environ.update(NEO4J_URI=f"bolt://127.0.0.1:{silent.getsockname()[1]}", KGMEM_TIMEOUT="2")
        assert hooks.ask("How is staging deployed?") == ""
    assert "did not answer in 0.4 seconds" in state.last("failure")["reason"]


@pytest.mark.slow
def test_the_installed_commands_run_with_none_of_the_variables(hooks, shared_client):
    logs = hooks.home / ".claude" / "projects" / "shop"
    logs.mkdir(parents=True)
    hooks.log("one", [DEPLOY]).rename(logs / "one.jsonl")
    hooks.log("far", [RULES], project=hooks.home).rename(logs / "far.jsonl")
    assert "--per-project" in kgmem("agent", "install", "claude-code", "--project", "--yes")
    assert said(shared_client, hooks.namespace) == []
    kgmem("agent", "install", "claude-code", "--project", input="y\n")
    assert said(shared_client, hooks.namespace) == DEPLOY
    assert said(shared_client, project_of(hooks.home).namespace) == []

    (hooks.project / "json.py").write_text("raise SystemExit(1)")
    bare = {name: os.environ[name] for name in ("HOME", "PATH", "PYTHONPATH")}
    options = {"env": bare, "cwd": hooks.project, "text": True, "stdout": subprocess.PIPE}
    [group] = json.loads((hooks.project / ".claude/settings.local.json").read_text())["hooks"][
        "UserPromptSubmit"
    ]
    payload = hooks.payload("UserPromptSubmit", prompt="How is staging deployed?")
    assert (
        "ship-staging"
        in subprocess.run(group["hooks"][0]["command"], shell=True, input=payload, **options).stdout
    )

    server = json.loads((hooks.project / ".mcp.json").read_text())["mcpServers"]["kgmem"]
    recall = {"name": "recall", "arguments": {"query": "staging"}}
    assert "ship-staging" in over_mcp(server, options, "tools/call", recall)
    (hooks.project / ".kgmem-off").touch()
    assert json.loads(over_mcp(server, options, "tools/list", {}))["result"]["tools"] == []


def over_mcp(server, options, method, params):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with subprocess.Popen([server["command"], *server["args"]], stdin=subprocess.PIPE, **options) as process:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        process.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method=method, params=params)
        return process.stdout.readline()


@pytest.mark.slow
@pytest.mark.long
def test_a_sleeping_store_is_woken_and_the_first_prompt_makes_up_for_the_start(hooks):
    """On a store of its own, which also keeps the note for all projects from other tests."""
    del os.environ["NEO4J_URI"]
    server = LocalServer(Path(os.environ["KGMEM_HOME"]))
    try:
        assert "British spelling" in kgmem("agent", "remember", "Write comments in British spelling.")
        assert kgmem("agent", "remember", "Write comments in British spelling.").count("British") == 1
        server.stop()
        hooks.log("one", [RULES, ["Remember for all projects: use tabs.", "Done."], DEPLOY])
        assert hooks.send("Stop", "one") == hooks.send("SessionStart", source="startup") == ""
        assert server.status() is None  # so neither waited for it
        hooks.settle()

        text = hooks.ask("hello")
        assert text.index("British spelling") < text.index("<memory>") < text.index("Never push to main")
        assert hooks.ask("hello") == ""
        assert "British spelling" in hooks.ask("Which spelling do I want in comments?", "b", cwd=hooks.home)
        with Memory(SHARED_NAMESPACE) as shared:
            assert (len(shared.documents()), shared.messages()) == (1, [])
    finally:
        hooks.settle()
        server.stop()
