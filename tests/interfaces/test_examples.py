"""The scripts in examples/, and the Python in the README and the manual."""

import io
import json
import re
import runpy
import sys
import zipfile
from pathlib import Path

import pytest

from benchmarks.claims import documents
from kgmem import Memory
from kgmem.models.llm import import_litellm
from tests.support.llm_server import configured

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [page for page in documents(ROOT) if BLOCK.search(page.read_text("utf-8"))]
PRINTS = {
    "quickstart": [r"Best hit .*cello", r"Believes: .*Porto"],
    "changing_beliefs": [r"Now: Ghent. In March: Porto.", r"Ghent, current", r"Antwerp, retracted"],
    "shared_handbook": [
        r"example-ana\n(  .*\n)*  document from example-handbook: Unworn",
        r"example-bo: My boots got soaked",
    ],
    "coding_agent": [r"ERR_DATUM_42: The importer", r"retry: The importer", r"Postgres"],
    "own_neo4j": [r"healthy", r"Mentions: Ghent, Wout"],
    "async_users": [r"ana: .*green tea", r"bo: .*espresso"],
}


@pytest.fixture
def run(own_namespaces, monkeypatch, capsys):
    def run(name, *arguments, typed=""):
        monkeypatch.setattr(sys, "argv", [name, *arguments])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
        return re.sub(r"~[0-9a-f]{8}", "", capsys.readouterr().out)

    return run


def test_every_example_is_run_here_and_fits_one_screen():
    scripts = list(ROOT.glob("examples/*.py"))
    assert {script.stem for script in scripts} == {*PRINTS, "chat_agent", "import_history"}
    assert max(len(script.read_text("utf-8").splitlines()) for script in scripts) <= 45


@pytest.mark.parametrize("name", PRINTS)
def test_example(run, name):
    printed = run(name)
    for pattern in PRINTS[name]:
        assert re.search(pattern, printed), printed


def test_the_chat_agent_remembers_an_earlier_run(run, monkeypatch):
    import_litellm()  # without its own deprecation warnings
    with configured(monkeypatch, ["Noted."]) as llm:
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        assert "Noted." in run("chat_agent", typed="The spare key is under the fern.\n")
        run("chat_agent", typed="Where is the spare key?\n")
    assert ["fern" in request["messages"][0]["content"] for request in llm.requests] == [False, True]


def test_a_history_is_imported_from_its_zip(run, tmp_path):
    turn = {
        "uuid": "1",
        "sender": "human",
        "text": "Oak for the worktop.",
        "created_at": "2025-02-01T10:00:00Z",
    }
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        archive.writestr(
            "conversations.json", json.dumps([{"uuid": "c1", "name": "Kitchen", "chat_messages": [turn]}])
        )
    printed = run("import_history", str(path), "Which wood did I choose for the worktop?")
    assert all(text in printed for text in ("Stored 1,", "Kitchen (1 messages)", "Oak for the worktop."))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_python_in_a_page_runs(page, own_namespaces, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    opened, open_memory = [], Memory.__init__

    def remembering(self, *args, **kwargs):
        open_memory(self, *args, **kwargs)
        opened.append(self)

    def printing(*values):
        assert " ".join(map(str, values)).strip() not in ("", "[]", "None"), "The example shows nothing."

    names["print"] = printing
    monkeypatch.setattr(Memory, "__init__", remembering)
    try:
        for block in BLOCK.finditer(text):
            padding = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback shows the page's line
            exec(compile(padding + block[1], str(page), "exec"), names)
    finally:
        for memory in opened:  # a page may leave its client open
            memory.close()
