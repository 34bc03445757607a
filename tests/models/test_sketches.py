import numpy as np
import pytest

from kgmem import ModelError
from kgmem.models import sketches
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.sketches import WORD_BYTES, best_matches, sketched_documents, sketched_query, words_in
from tests.support.embedders import StubEmbedder


def of(text):
    return sketched_documents(load_embedder(DEFAULT_EMBEDDER), [text])[0][1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I didn't like Ana's unbelievable tea, that TEA!", 4),
        ("max_retry_count", 3),
        ("学陶艺", 3),
        ("What is it?", 0),
        ("", 0),
    ],
)
def test_a_sketch_has_each_content_word_once(text, words):
    assert len(of(text)) == words * WORD_BYTES


@pytest.mark.parametrize("dimensions", [20, 1024])
def test_a_word_is_one_size_under_any_model(dimensions):
    vectors = np.ones((1, dimensions), np.float32)
    assert len(words_in("tea", vectors, [(0, 3)])["tea"]) == WORD_BYTES


def test_agreement_is_the_share_of_equal_bits_less_that_of_the_others():
    zeros, ones, quarter = bytes(48), b"\xff" * 48, b"\x03" * 48
    found = best_matches(zeros + ones, [zeros, b"", quarter + ones, b""])
    np.testing.assert_array_equal(found, [[1, -1], [np.nan] * 2, [0.5, 1], [np.nan] * 2])
    assert best_matches(b"", [zeros]).shape == (1, 0)
    assert best_matches(zeros, []).shape == (0, 1)


def test_a_kind_matches_its_instance_inside_a_long_remark():
    remark = "The meeting ran late and the trains were full, so I stayed home and {}."
    found = best_matches(of("Which desserts?"), [of(remark.format(x)) for x in ("made a pudding", "read")])
    assert found[0, 0] > found[1, 0] + 0.1


class Plain:
    """A wrapper with the five members of an embedder. `hand_on` is what it does to each vector."""

    def __init__(self, hand_on):
        self.model, self.hand_on, self.seen = load_embedder(DEFAULT_EMBEDDER), hand_on, []
        self.name, self.dimensions, self.max_tokens = DEFAULT_EMBEDDER, 384, self.model.max_tokens

    def embed_query(self, text):
        self.seen.append(text)
        return self.hand_on(self.model.embed_query(text))

    def embed_documents(self, texts):
        self.seen += texts
        return list(map(self.hand_on, self.model.embed_documents(texts)))


class Forwarding(Plain):
    def __getattr__(self, name):
        return getattr(self.model, name)


def unchanged(vector):
    return vector


def encodings(embedder):
    return sketched_query(embedder, "Which tea?"), sketched_documents(embedder, ["Oolong, please."])


@pytest.fixture
def warnings(caplog):
    sketches._warn_once.cache_clear()
    return caplog


@pytest.mark.parametrize("hand_on", [unchanged, list])
def test_a_wrapper_that_forwards_attributes_sees_every_text_and_loses_nothing(hand_on, warnings):
    wrapper = Forwarding(hand_on)
    assert encodings(wrapper) == encodings(wrapper.model)
    assert (wrapper.seen, warnings.messages) == (["Which tea?", "Oolong, please."], [])


def test_a_plain_wrapper_keeps_the_words_and_is_told_of_shorter_chunks(warnings):
    wrapper = Plain(unchanged)
    assert encodings(wrapper) == encodings(wrapper.model)
    (message,) = warnings.messages
    assert "Plain has no count_tokens" in message


def test_a_plain_wrapper_that_copies_vectors_is_told_once_what_it_loses(warnings):
    (_, words), [(_, sketch)] = encodings(Plain(list))
    assert (words, sketch) == (None, b"")
    (message,) = warnings.messages
    assert "recall finds less" in message


def test_an_embedder_that_never_had_words_gets_no_warning(warnings):
    encodings(StubEmbedder())
    assert not warnings.messages


def test_too_few_vectors_are_named():
    embedder = StubEmbedder()
    embedder.embed_documents = lambda texts: []
    with pytest.raises(ModelError, match="0 vectors for 1 texts"):
        sketched_documents(embedder, ["tea"])
