"""What import-linter cannot see: only `kgmem/store` names a statement, or writes Cypher."""

import ast
import re
from pathlib import Path

import pytest

import kgmem

ROOT = Path(kgmem.__file__).parent
CYPHER = re.compile(r"\b(?:MATCH|MERGE|UNWIND) [($]|:Kgmem|^Kgmem(?:Item|Passage|Entity|Event|Namespace)$")


def statement_names():
    names = set()
    for path in ROOT.glob("store/cypher/*.cypher"):
        for name in re.findall(r"^// name: (\w+)", path.read_text("utf-8"), re.MULTILINE):
            names.add(f"{path.stem}.{name}")
    return names


def trespasses(source, names):
    """Rows come only from statements, so code that runs none has no row to index."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            if node.value in names or CYPHER.search(node.value):
                yield node.lineno
        elif isinstance(node, ast.ImportFrom) and (node.module or "").startswith("kgmem.store"):
            for alias in node.names:
                if alias.name in ("Row", "statement", "statements"):
                    yield node.lineno


def test_nothing_outside_the_store_runs_a_statement_or_takes_a_row():
    names, found = statement_names(), []
    for path in ROOT.rglob("*.py"):
        if not path.is_relative_to(ROOT / "store"):
            for line in trespasses(path.read_text("utf-8"), names):
                found.append(f"{path}:{line}")
    assert found == [], "Give the statement a typed function in kgmem/store, and call that."


@pytest.mark.parametrize(
    "source",
    ['tx("derived.state")', 'run("MATCH (n) RETURN n", {})', "from kgmem.store.graph import Graph, Row"],
)
def test_each_way_round_the_store_is_seen(source):
    assert list(trespasses(source, statement_names())) == [1]
