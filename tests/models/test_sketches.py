import numpy as np
import pytest

from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.embedders.local import Encoded
from kgmem.models.sketches import WORD_BYTES, best_matches, sketch


def of(text):
    return sketch(text, load_embedder(DEFAULT_EMBEDDER).encode_document(text))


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
    assert len(sketch("tea", Encoded(vectors[0], vectors, [(0, 3)]))) == WORD_BYTES


def test_agreement_is_the_share_of_equal_bits_less_that_of_the_others():
    zeros, ones, quarter = bytes(48), b"\xff" * 48, b"\x03" * 48
    found = best_matches(zeros + ones, [zeros, None, quarter + ones, b""])
    np.testing.assert_array_equal(found, [[1, -1], [np.nan] * 2, [0.5, 1], [np.nan] * 2])
    assert best_matches(b"", [zeros]).shape == (1, 0)
    assert best_matches(zeros, []).shape == (0, 1)


def test_a_kind_matches_its_instance_inside_a_long_remark():
    remark = "The meeting ran late and the trains were full, so I stayed home and {}."
    found = best_matches(of("Which desserts?"), [of(remark.format(x)) for x in ("made a pudding", "read")])
    assert found[0, 0] > found[1, 0] + 0.1
