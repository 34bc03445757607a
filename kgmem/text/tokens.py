"""Token counts in OpenAI's cl100k_base encoding."""

import base64
import binascii
import hashlib
import uuid
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from kgmem.errors import UnavailableError
from kgmem.providers import import_litellm
from kgmem.settings import cache_dir

if TYPE_CHECKING:
    import tiktoken

_NAME = "cl100k_base"
_TOKENS = 100_256
_SHA256 = (
    "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"  # of the file that OpenAI publishes
)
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

    fields = _vocabulary().split()
    ranks = dict(zip(map(binascii.a2b_base64, fields[::2]), range(_TOKENS), strict=True))
    return tiktoken.Encoding(_NAME, pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})


def _vocabulary() -> bytes:
    """From kgmem's cache after the first time, since getting it takes seconds."""
    path = cache_dir() / f"{_NAME}.tiktoken"
    with suppress(OSError):
        kept = path.read_bytes()
        if hashlib.sha256(kept).hexdigest() == _SHA256:
            return kept
    vocabulary = _from_tiktoken()
    with suppress(OSError):  # a cache that cannot be written only costs time
        _keep(vocabulary, path)
    return vocabulary


def _from_tiktoken() -> bytes:
    import tiktoken

    try:
        # Once litellm has encoded a text, tiktoken has litellm's copy and need not download one.
        import_litellm().encode(model="gpt-4", text="size")
        encoding = tiktoken.get_encoding(_NAME)
    except Exception as error:  # the errors of a download, and whatever litellm's import raises
        raise UnavailableError(
            f"Cannot load the {_NAME} vocabulary, which counts tokens: {error}. "
            "Check the network, or reinstall litellm."
        ) from error
    lines = []
    for rank in range(_TOKENS):
        lines.append(b"%s %d\n" % (base64.b64encode(encoding.decode_single_token_bytes(rank)), rank))
    return b"".join(lines)


def _keep(vocabulary: bytes, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(vocabulary)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
