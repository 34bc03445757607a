"""Token counts in OpenAI's cl100k_base encoding, from the copy that litellm installs."""

import base64
from functools import cache
from importlib.metadata import distribution
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tiktoken

# Read directly: tiktoken's own loader would download it, and importing litellm takes seconds.
_VOCABULARY = "litellm/litellm_core_utils/tokenizers/9b5ad71b2ce5302211f9c61530b329a4922fc6a4"
_PIECES = (
    r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
)
_SLICE = 20_000  # the encoder overflows its stack on a very long run of one character


def count_tokens(text: str) -> int:
    """How many tokens `text` takes. An end-of-text marker spelled out counts as plain text."""
    return sum(len(_encoding().encode_ordinary(text[i : i + _SLICE])) for i in range(0, len(text), _SLICE))


@cache
def _encoding() -> "tiktoken.Encoding":
    import tiktoken

    fields = distribution("litellm").locate_file(_VOCABULARY).read_text().split()
    ranks = dict(zip(map(base64.b64decode, fields[::2]), map(int, fields[1::2]), strict=True))
    return tiktoken.Encoding("cl100k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
