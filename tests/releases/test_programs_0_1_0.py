"""The examples of 0.1.0, and the code in its README and manual, run as they were published.

They choose their own namespaces, so they get a server to themselves. If one fails, kgmem is what to fix.
"""

import io
import json
import re
import shlex
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from kgmem import Memory
from tests.support import servers
from tests.support.llm_server import configured
from tests.support.surface import typer_app

pytestmark = pytest.mark.slow

RELEASE = Path(__file__).with_name("0.1.0")
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:\w+=\S+ )*kgmem (.*)", re.MULTILINE)
# These never end, act on the local server, or need a model that is not here. Only their flags are checked.
NOT_RUN = re.compile(r"^(ui|mcp|server|reembed)\b|ollama_chat")

EXAMPLES_PRINT = {
    "async_users": [r"ana: .*green tea", r"bo: .*espresso"],
    "changing_beliefs": [r"Now: Ghent. In March: Porto.", r"Ghent, current", r"Antwerp, retracted"],
    "coding_agent": [r"ERR_DATUM_42: The importer", r"retry: The importer", r"Postgres"],
    "own_neo4j": [r"healthy", r"Mentions: Ghent, Wout"],
    "quickstart": [r"Best hit .*cello", r"Believes: .*Porto"],
    "shared_handbook": [
        r"example-ana\n(  .*\n)*  document from example-handbook: Unworn",
        r"example-bo: My boots got soaked",
    ],
}
# Beside what the pages assert for themselves.
PAGES_PRINT = {
    "README": ["cello"],
    "answers": ["Under the fern\nThe spare key is under the fern.\n", "Ana's brother is Bo."],
    "beliefs": ["['I live in Porto.']", "['I moved to Ghent.']"],
    "import": ["broken.json"],
    "integrations": ["The spare key is under the fern.\n", " The spare key is under the fern.\n"],
    "llm": ["['Ghent']", "waffles"],
    "recall": ["message The spare key is under the fern.", "<memory>"],
    "rules": ["lives_in Ghent 2024-06-14", "works_at Brightmill 2024-01-15"],
    "your-data": ["messages=1"],
}


def blocks(page, *languages):
    text = (RELEASE / "pages" / f"{page}.txt").read_text("utf-8")
    return [code for language, code in BLOCK.findall(text) if language in languages]


def command_lines(page):
    return COMMAND.findall("".join(blocks(page, "sh")))


PAGES = sorted(path.stem for path in RELEASE.glob("pages/*.txt"))


@pytest.fixture(scope="module")
def client(second_server):
    servers.wipe(second_server)
    with Memory(**second_server) as memory:
        yield memory


@pytest.fixture(autouse=True)
def _new_user(client, second_server, tmp_path, monkeypatch):
    """An empty store, and a folder that holds the files which the programs name."""
    for namespace in client.namespaces():
        client.for_namespace(namespace).forget(everything=True)
    monkeypatch.setenv("NEO4J_URI", second_server["uri"])
    monkeypatch.setenv("NEO4J_USERNAME", second_server["auth"][0])
    monkeypatch.setenv("NEO4J_PASSWORD", second_server["auth"][1])
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.chdir(tmp_path)

    labelled, handbook = blocks("evaluation", "json")[0], "# Bins\n\nGlass is collected on Fridays.\n"
    files = {
        "chat.csv": saved("table.csv"),
        "chats.jsonl": '{"messages": [{"role": "user", "content": "I moved to Ghent."}]}\n',
        "locomo10.json": saved("locomo.json"),
        "longmemeval_s.json": saved("longmemeval.json"),
        "my-other-questions.json": labelled,
        "benchmarks/data/everyday/kitchen.json": saved("locomo.json"),
        "exports/conversations.json": saved("chatgpt.json"),
        "home/.claude/projects/garden/session.jsonl": saved("claude-code.jsonl"),
        "handbook/bins.md": handbook,
        "notes/bins.md": handbook,
    }
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, "utf-8")
    with zipfile.ZipFile("chatgpt-export.zip", "w") as archive:
        archive.writestr("conversations.json", saved("chatgpt.json"))
    Path("home/Downloads").mkdir()
    shutil.copy("chatgpt-export.zip", "home/Downloads")


def saved(name):
    return (RELEASE / "inputs" / name).read_text("utf-8")


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments, typed=""):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        path = RELEASE / "examples" / f"{name}.py.txt"
        exec(compile(path.read_text("utf-8"), str(path), "exec"), {"__name__": "__main__"})
        return capsys.readouterr().out

    return run


def test_every_example_is_run():
    names = {path.name.removesuffix(".py.txt") for path in RELEASE.glob("examples/*")}
    assert names == {*EXAMPLES_PRINT, "chat_agent", "import_history"}


@pytest.mark.parametrize("name", EXAMPLES_PRINT)
def test_example(example, name):
    printed = example(name)
    for pattern in EXAMPLES_PRINT[name]:
        assert re.search(pattern, printed), printed


def test_the_chat_agent_remembers_an_earlier_run(example, monkeypatch):
    with configured(monkeypatch, ["Noted."]) as llm:
        with Memory("warm-up") as memory:  # so that kgmem imports litellm, with its calls home turned off
            memory.recall("Anything?", expand=True)
        llm.requests.clear()
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        assert "Noted." in example("chat_agent", typed="The spare key is under the fern.\n")
        example("chat_agent", typed="Where is the spare key?\n")
    assert ["fern" in request["messages"][0]["content"] for request in llm.requests] == [False, True]


def test_a_history_is_imported_from_its_zip(example):
    printed = example("import_history", "chatgpt-export.zip", "When is high tide?")
    assert re.search(r"Stored [1-9].*messages\).*<memory>.*[Tt]ide", printed, re.DOTALL), printed


@pytest.fixture
def fragments_memory(client, second_server):
    """The `memory` that the pages' fragments take for granted."""
    with zipfile.ZipFile("chatgpt-export.zip", "a") as archive:
        archive.writestr("broken.json", '[{"role": "user", "content": "Hello."}, {"role": 5}]')
    step = "NOTE: Ana's brother is Bo. [m1]\nSEARCH: DONE"
    with Memory("fragments", llm=lambda messages: step, **second_server) as memory:
        memory.add("Ana's brother is Bo.", session_id="family")
        yield memory


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python", "py")])
def test_the_python_in_a_page(page, request, capsys):
    names = {"__name__": "__main__"}
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), names)
    for code in blocks(page, "py"):
        exec(compile(code, page, "exec"), {"memory": request.getfixturevalue("fragments_memory")})
    printed = capsys.readouterr().out
    for text in PAGES_PRINT.get(page, ()):
        assert text in printed


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_the_commands_in_a_page(page, client, monkeypatch):
    with configured(monkeypatch, ["ASSERT t1 | I | lives_in | Ghent"]):
        for line in command_lines(page):
            if "FACT_ID" in line:
                [fact] = client.facts("Maya", include_ended=True, include_retracted=True)
                line = line.replace("FACT_ID", fact.id)
            if "--ended" in line:  # the page gives it as an alternative to the retraction before it
                client.reinstate(fact.id)
            if "--replies" in line:
                write_replies()
            arguments = shlex.split(line.replace("~/", "home/").removesuffix("< meeting.txt"), comments=True)
            if NOT_RUN.search(line):
                arguments.append("--help")
            typed = saved("transcript.txt")
            result = CliRunner().invoke(typer_app(), arguments, input=typed, catch_exceptions=False)
            assert result.exit_code == 0, f"kgmem {line}\n{result.output}"


def write_replies():
    with Path("replies.jsonl").open("w") as replies:
        for prompt in Path("prompts.jsonl").read_text("utf-8").splitlines():
            print(json.dumps({"id": json.loads(prompt)["id"], "reply": "The quince"}), file=replies)


def test_the_weights_file_in_the_manual():
    Path("weights.json").write_text(blocks("recall", "json")[0])
    with Memory(ranking="weights.json") as memory:
        memory.add(["The boiler makes a noise.", "The spare key is under the fern."], session_id="house")
        assert "fern" in memory.recall("Where is the spare key?")[0].text
