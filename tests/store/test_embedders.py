"""What concerns the whole database: its embedder and its format. These tests share one blank server."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from kgmem import ConflictError, Document, Memory, ModelError
from tests.support import servers
from tests.support.embedders import StubEmbedder


def run(server, query):
    with servers.connect(server) as driver:
        return [row.data() for row in driver.execute_query(query).records]


def test_clients_that_start_together_on_an_empty_database_all_work(blank_server):
    def start(_):
        with Memory(**blank_server, embedder=StubEmbedder()) as memory:
            return list(memory.recall("anything"))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start, range(4))) == [[]] * 4

    for other in (StubEmbedder(dimensions=768), StubEmbedder("another"), "Xenova/all-MiniLM-L6-v2"):
        with pytest.raises(ConflictError, match="reembed"):
            Memory(**blank_server, embedder=other)

    run(blank_server, "DROP INDEX kgmem_keywords")
    with Memory(**blank_server, embedder=StubEmbedder()) as memory:
        assert "kgmem_keywords is missing" in memory.status().problems[0]
        assert memory.status(check=True).ok

        run(blank_server, "MATCH (s:KgmemStore) SET s.format_version = 99")
        with pytest.raises(ConflictError, match="Upgrade kgmem"):
            memory.add("hello", session_id="s")
    with pytest.raises(ConflictError, match="format version 99"):
        Memory(**blank_server)


def test_text_outlives_a_failing_embedder_and_moves_to_another(blank_server):
    old, new, calls = StubEmbedder(failing=True), StubEmbedder("larger", 768, max_tokens=40), []
    with Memory(**blank_server, embedder=old, llm=calls.append) as memory:
        report = memory.add("The spare key is under the fern.", session_id="s")
        waiting = {*report.ids, *report.facts}  # the message and its statement
        assert (report.pending, "told to fail" in report.errors[0].reason) == (len(waiting), True)
        assert memory.recall("fern")[0].id == report.ids[0]
        assert memory.extract().pending == memory.status().pending["embedding"] == len(waiting)
        old.failing = False
        assert (set(memory.extract().ids), memory.status(check=True).problems) == (waiting, [])

        memory.add(["I live in Porto.", "I moved to Ghent."], session_id="s")
        memory.retract(memory.assert_fact("Ana", "likes", "tea").id, reason="no")
        other = memory.for_namespace("other")
        other.ingest(Document(id="d", title="Long", text="Many words about a walrus. " * 100))

        def fail_after_a_page(*_):
            new.failing = True

        with pytest.raises(ModelError, match="run reembed again"):
            memory.reembed(new, progress=fail_after_a_page)
        assert "unfinished" in memory.status().problems[0]
        [late] = memory.add("Written meanwhile: a heron.", session_id="s").ids
        assert memory.recall("heron")[0].id == late

        with Memory(**blank_server, embedder=old) as left_behind:
            new.failing = False
            memory.reembed(new)
            for stale in (lambda: left_behind.recall("fern"), lambda: left_behind.add("x", session_id="s")):
                with pytest.raises(ConflictError, match="larger"):
                    stale()
        assert new.texts.count("The spare key is under the fern.") == 1
        assert {"user lives in Porto", "Ana likes tea"} <= set(new.texts)
        assert (memory.recall("heron")[0].id, other.recall("walrus")[0].id, calls) == (late, "d", [])
        assert memory.status(check=True).problems == other.status(check=True).problems == []
        assert run(blank_server, "MATCH (n) WHERE n.vector_1 IS NOT NULL RETURN n") == []


@pytest.mark.slow
def test_spanish_and_chinese_are_recalled_with_a_multilingual_model(blank_server, multilingual_model):
    lines = [
        "Mi hermana cultiva tomates en el balcón.",
        "我周末在杭州学陶艺",
        "El tren llegó con dos horas de retraso.",
        "我的猫昨天生病了",
    ]
    with Memory(**blank_server) as memory, Memory(**blank_server) as follower:
        memory.add(lines, session_id="s")
        memory.reembed(multilingual_model)
        questions = [
            "¿Qué planta mi hermana?",
            "Who takes pottery lessons?",
            "Was the railway late?",
            "宠物不舒服",
        ]
        assert [follower.recall(question, min_score=0)[0].text for question in questions] == lines


@pytest.fixture
def multilingual_model():
    return os.environ.get("KGMEM_TEST_MULTILINGUAL") or pytest.skip(
        "set KGMEM_TEST_MULTILINGUAL to a multilingual ONNX model's hub name or folder"
    )
