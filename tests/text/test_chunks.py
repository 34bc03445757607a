from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.text.chunks import estimate_tokens, split
from tests.support.embedders import StubEmbedder

PIECES = ["word ", "Zq7x", ". ", "\n\n", "陶艺", "。", "max_retry_count", "🙂", "ñandú ", "a"]


@pytest.fixture(scope="module")
def model():
    return load_embedder(DEFAULT_EMBEDDER)


def test_text_that_just_fits_is_left_as_it_is(model):
    text = " tea" * model.max_tokens + "\n"
    assert split(text, model) == [text]
    assert len(split(text + "tea", model)) == 2


def test_cuts_fall_between_sentences_and_overlap(model):
    sentences = [f"Crate {number} holds dried figs." for number in range(150)]
    chunks = split(" ".join(sentences), model)
    assert all(chunk.startswith("Crate") and chunk.endswith("figs.") for chunk in chunks)
    assert all(any(sentence in chunk for chunk in chunks) for sentence in sentences)
    assert chunks[0].split(". ")[-1] in chunks[1]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), min_size=20, max_size=80).map("".join))
def test_every_chunk_fits_and_nothing_is_lost(model, text):
    chunks = split(text, SimpleNamespace(max_tokens=12, count_tokens=model.count_tokens))
    assert max(map(model.count_tokens, chunks)) <= 12
    remaining = iter("".join(chunks))
    assert all(character in remaining for character in "".join(text.split()))


@pytest.mark.parametrize(
    "piece", ["The ferry leaves at dawn. ", "我在杭州学陶艺", "x[i]=f(0x1F);", "Здравствуй "]
)
def test_with_no_tokenizer_the_estimate_is_on_the_safe_side(model, piece):
    assert estimate_tokens(piece) >= model.count_tokens(piece)
    chunks = split(piece * 200, StubEmbedder(max_tokens=128))
    assert len(chunks) > 1
    assert max(map(model.count_tokens, chunks)) <= 126
