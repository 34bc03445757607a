"""Against a real Ollama on loopback: `make test-ollama`. OLLAMA_TEST_MODEL names the model."""

import os
import uuid

import pytest

from kgmem import LLMExtractor, Memory, ModelError

pytestmark = pytest.mark.ollama

MODEL = f"ollama_chat/{os.environ.get('OLLAMA_TEST_MODEL', 'smollm2')}"


@pytest.fixture(autouse=True)
def local_ollama(monkeypatch):
    monkeypatch.setenv("KGMEM_LLM_API_BASE", "http://127.0.0.1:11434")
    monkeypatch.setenv("KGMEM_LLM_TIMEOUT", "900")


def test_a_real_model_finds_a_fact_and_its_dump_replays(server, tmp_path):
    def facts_found(extractor):
        with Memory(uuid.uuid4().hex, **server, extractor=extractor) as memory:
            report = memory.add("I live in Ghent.", session_id="s", at="2024-05-08")
            assert not report.errors
            return [(fact.subject, fact.predicate, fact.value) for fact in memory.facts()]

    facts = facts_found(LLMExtractor(MODEL, dump=tmp_path, reply_tokens=256))
    assert ("user", "lives_in", "Ghent") in facts
    assert facts_found(LLMExtractor(replay=tmp_path)) == facts


def test_a_real_model_answers_after_an_absent_one(server):
    with Memory(uuid.uuid4().hex, **server, llm=["ollama_chat/absent", MODEL], extractor="none") as memory:
        memory.add("The spare key is under the fern.", session_id="s")
        answer = memory.answer("Where is the spare key?", max_tokens=96)
    assert "fern" in answer.text
    assert answer.usage.input_tokens > 0


def test_an_absent_model_is_named(server):
    with Memory(uuid.uuid4().hex, **server, llm="ollama_chat/absent") as memory:
        memory.add("The spare key is under the fern.", session_id="s")
        with pytest.raises(ModelError, match=r"absent.*not found"):
            memory.answer("Where is the spare key?")
