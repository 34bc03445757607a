"""Hosted embedders, through the real litellm."""

import uuid

import pytest

from kgmem import Memory, ModelError
from kgmem.models.embedders import hosted
from kgmem.models.embedders.hosted import HostedEmbedder
from kgmem.models.encoder import Encoder
from tests.support.llm_server import Scripted, as_every_provider, texts_of

OPENAI, OLLAMA, GEMINI = "openai/scripted", "ollama/scripted", "gemini/gemini-embedding-001"
TITAN, COHERE = "bedrock/amazon.titan-embed-text-v2:0", "cohere/embed-english-v3.0"
TEXTS = ["x" * length for length in range(1, 71)]
VECTORS = [[len(text), 1] for text in TEXTS]


@pytest.fixture
def stub(monkeypatch):
    with as_every_provider(monkeypatch) as server:
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    taken = []
    monkeypatch.setattr(hosted, "sleep", taken.append)
    return taken


def embedder(model):
    return HostedEmbedder(f"litellm:{model}")


def taking(most, status=400):
    return lambda request: Scripted("too much", status=status) if len(texts_of(request)) > most else ""


def refusing(word, status=400):
    return lambda request: Scripted("not that", status=status) if word in str(texts_of(request)) else ""


@pytest.mark.parametrize("model", [OPENAI, OLLAMA, GEMINI, TITAN, COHERE])
def test_a_rate_limit_is_waited_out_and_no_vector_is_lost(stub, waits, model):
    stub.script = ["", Scripted(status=429, headers={"Retry-After": "7"}), Scripted(status=503), ""]
    assert embedder(model).embed_documents(TEXTS) == VECTORS
    assert waits == [7, 1]


def test_a_limit_by_the_minute_that_names_no_wait_is_outlasted(stub, waits):
    stub.script = [lambda _: Scripted(status=429) if sum(waits) < 60 else ""]
    assert embedder(GEMINI).embed_documents(TEXTS) == VECTORS


@pytest.mark.parametrize(
    ("model", "most", "status"),
    [(OPENAI, 32, 413), (OPENAI, 10, 400), (OPENAI, 1, 422), (OLLAMA, 10, 500), (GEMINI, 32, 429)],
)
def test_a_batch_that_is_too_large_is_split_and_the_size_is_remembered(stub, model, most, status):
    stub.script = [taking(most, status)]
    splitting = embedder(model)
    assert splitting.embed_documents(TEXTS) == VECTORS
    stub.requests.clear()
    assert splitting.embed_documents(TEXTS) == VECTORS
    assert most / 2 < max(len(texts_of(request)) for request in stub.requests) <= most


@pytest.mark.parametrize("status", [400, 500])
def test_a_refused_text_costs_no_other_its_vector(stub, status):
    stub.script = [refusing("poison", status)]
    encoder = Encoder(1, lambda: embedder(OPENAI))
    *others, refused, last = encoder.encode([*TEXTS, "poison", "tea"])
    assert ([each.vector for each in others], refused, last.vector) == (VECTORS, None, [3, 1])
    assert (encoder.outage, encoder.refused, "not that" in encoder.errors[0]) == (None, 1, True)
    stub.requests.clear()
    encoder.encode(TEXTS)
    assert len(stub.requests) == 2


@pytest.mark.parametrize(
    ("failure", "cause", "requests"),
    [
        (Scripted("API key not valid", status=400), "API key not valid", 2),
        (Scripted(status=401), "API key", 1),
        (Scripted(status=429, error={"code": "insufficient_quota"}), "quota", 1),
        (Scripted(status=429, headers={"Retry-After": "3600"}), "rate-limited", 1),
        (Scripted(status=429), "rate-limited", 9),
        (Scripted(status=503), "HTTP 503", 4),
    ],
)
def test_a_lasting_failure_is_named_after_few_requests(stub, failure, cause, requests):
    stub.script = [failure]
    with pytest.raises(ModelError, match=cause):
        embedder(OPENAI).embed_documents(TEXTS)
    assert len(stub.requests) == requests


def test_a_query_is_retried_but_not_kept_waiting(stub, waits):
    stub.script = [Scripted(status=429), "", Scripted(status=429, headers={"Retry-After": "40"})]
    assert embedder(OPENAI).embed_query("tea") == [3, 1]
    with pytest.raises(ModelError, match="rate-limited"):
        embedder(OPENAI).embed_query("tea")
    assert waits == [0.5]


@pytest.mark.parametrize("model", [GEMINI, COHERE])
def test_a_text_that_looks_like_a_file_is_sent_as_text(stub, model):
    texts = [
        "gs://backups has the dump",
        "gs://a/b.png",
        "files/notes",
        "data:image/png;base64,AAAA",
        "s3://a",
    ]
    assert len(embedder(model).embed_documents(texts)) == len(texts)
    [request] = stub.requests
    assert [text.strip() for text in texts_of(request)] == texts


@pytest.mark.parametrize("model", [OPENAI, "hosted_vllm/scripted", "lm_studio/scripted"])
def test_a_server_of_ones_own_needs_no_key(stub, monkeypatch, model):
    monkeypatch.delenv("OPENAI_API_KEY")
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", stub.url)
    monkeypatch.setenv("LM_STUDIO_API_BASE", stub.url)
    assert embedder(model).embed_query("tea") == [3, 1]


@pytest.mark.parametrize(
    ("model", "query", "document"),
    [
        (GEMINI, "RETRIEVAL_QUERY", "RETRIEVAL_DOCUMENT"),
        (COHERE, "search_query", "search_document"),
        ("bedrock/cohere.embed-english-v3", "search_query", "search_document"),
        ("voyage/voyage-3", "query", "document"),
        ("nvidia_nim/nvidia/scripted", "query", "passage"),
    ],
)
def test_a_query_is_embedded_as_a_query(stub, model, query, document):
    embedder(model).embed_query("tea")
    embedder(model).embed_documents(["tea"])
    assert (repr(query) in str(stub.requests[0]), repr(document) in str(stub.requests[1])) == (True, True)


def test_reembed_finishes_past_limits_and_a_refused_text(blank_server, stub, caplog):
    with Memory(uuid.uuid4().hex, **blank_server, extractor="none") as memory:
        memory.add([*(f"Note {n}." for n in range(30)), "The poison is in the shed."], session_id="s")
        stub.script = [refusing(".")]
        with pytest.raises(ModelError, match="refused most texts"):
            memory.reembed(f"litellm:{GEMINI}")
        stub.script = [
            Scripted(status=429),
            lambda request: taking(10)(request) or refusing("poison")(request),
        ]
        assert memory.reembed(f"litellm:{GEMINI}") >= 30
        assert sum(memory.status().pending.values()) == 1
        assert "left pending" in caplog.text
