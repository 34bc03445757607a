"""Each arm by itself, and the rankings."""

import json

import pytest

from kgmem import InvalidInputError, Memory
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.recall import load_ranking
from kgmem.store.schema import Server

NOTES = ["The ferry leaves at dawn.", "My bicycle has a puncture.", "We planted walnut trees."]


class Flaky:
    """The default embedder, while it is up."""

    name, dimensions, max_tokens, up = DEFAULT_EMBEDDER, 384, 256, False

    def embed_query(self, text):
        return self.embed_documents([text])[0]

    def embed_documents(self, texts):
        if not self.up:
            raise RuntimeError("out of order")
        return load_embedder(DEFAULT_EMBEDDER).embed_documents(texts)


@pytest.fixture
def notes(memory):
    for note in NOTES:
        memory.add(note, session_id=note)
    return memory


def test_words_alone_find_text_when_the_embedder_fails(notes, server):
    embedder = Flaky()
    cases = {
        "陶艺": "我周末在杭州学陶艺",
        "retry": "Raise max_retry_count.",
        "cafe": "Café Über",
        "C++": "It is in C++.",
    }
    with Memory(notes.namespace, embedder=embedder, extractor="none", **server) as memory:
        for text in cases.values():
            assert memory.add(text, session_id=text).pending
        for query, text in cases.items():
            hits = memory.recall(query, explain=True)
            assert [hit.text for hit in hits] == [text]
            assert "out of order" in hits.explanation.notes[0]
        embedder.up = True  # the question has a vector now, and the messages still have none
        assert [memory.recall(query)[0].text for query in cases] == list(cases.values())
        assert memory.similar(hits[0].id) == []


def test_exact_cosine_gives_what_the_index_gives(notes, monkeypatch):
    def found():
        hits = notes.recall("When does the boat sail?", min_score=0)
        return {hit.text: hit.score for hit in hits}, [hit.id for hit in notes.similar(hits[0].id)]

    scores, similar = found()
    monkeypatch.setattr(Server, "filters_vectors", False)
    assert found() == (pytest.approx(scores, abs=1e-3), similar)
    assert next(iter(scores)) == NOTES[0]


def test_rewordings_add_finds_and_the_original_leads(notes, server):
    with Memory(notes.namespace, llm=lambda messages: "Which trees were planted? walnut", **server) as memory:
        assert [hit.text for hit in memory.recall("When is the ferry?")] == NOTES[:1]
        assert [hit.text for hit in memory.recall("When is the ferry?", expand=True)] == NOTES[::2]


def test_rank_fusion_is_reciprocal_rank_with_k_60(notes, server):
    with Memory(notes.namespace, ranking="rrf", **server) as memory:
        hits = memory.recall("ferry", min_score=0)
    assert hits[0].signals == {"keyword_rank": 1, "vector_rank": 1}
    assert sorted(hit.signals["vector_rank"] for hit in hits) == pytest.approx(
        [61 / 63, 61 / 62, 1], abs=1e-4
    )


def test_a_weights_file_sets_the_ranking(notes, server, tmp_path):
    path = tmp_path / "weights.json"
    path.write_text(json.dumps({"weights": {"vector": 1}, "min_score": 0}))
    with Memory(notes.namespace, ranking=path, **server) as memory:
        hits = memory.recall("ferry")
    assert (len(hits), set(hits[0].signals)) == (3, {"vector"})


@pytest.mark.parametrize(
    "content",
    [
        "{",
        "[]",
        '{"weights": []}',
        '{"weights": {"luck": 1}}',
        '{"weights": {"vector": NaN}}',
        '{"spread": 0}',
    ],
)
def test_a_broken_weights_file_is_named(tmp_path, content):
    path = tmp_path / "broken.json"
    path.write_text(content)
    with pytest.raises(InvalidInputError, match=r"broken\.json"):
        load_ranking(path)
