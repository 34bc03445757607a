"""Splits text that is too long for the embedder."""

import re
from collections.abc import Callable

from kgmem.protocols import Embedder

_SEPARATORS = [r"\n\n", r"\n", r"(?<=[.!?]) ", r"(?<=[。！？])", " ", ""]
_ESTIMATED_TOKEN = re.compile(rb" ?[a-z]{1,2}|.", re.DOTALL)
_OVERLAP = 0.1
_SPECIAL_TOKENS = 8  # room for what a model adds around the text
# A model that reads a whole book at once still gives it one vector, too vague to find a remark in it.
_MAX_CHUNK_TOKENS = 512


def split(text: str, embedder: Embedder) -> list[str]:
    """The text itself if it fits, else parts that each fit, cut at paragraphs or sentences where possible."""
    count: Callable[[str], int] | None = getattr(embedder, "count_tokens", None)
    size = embedder.max_tokens if count else max(embedder.max_tokens - _SPECIAL_TOKENS, 1)
    return _split(text, count or estimate_tokens, min(size, _MAX_CHUNK_TOKENS))


def estimate_tokens(text: str) -> int:
    """More than common tokenizers count: a token for two letters, and one for every other byte."""
    return len(_ESTIMATED_TOKEN.findall(text.encode(errors="replace")))


def _split(text: str, count: Callable[[str], int], size: int) -> list[str]:
    if count(text) <= size:
        return [text]

    from langchain_text_splitters import RecursiveCharacterTextSplitter

    splitter = RecursiveCharacterTextSplitter(
        _SEPARATORS,
        is_separator_regex=True,
        chunk_size=size,
        chunk_overlap=int(size * _OVERLAP),
        length_function=count,
    )
    # The splitter adds up the sizes of pieces, and a tokenizer can count more once they are joined.
    return [part for chunk in splitter.split_text(text) for part in _halve(chunk, count, size)] or [text]


def _halve(text: str, count: Callable[[str], int], size: int) -> list[str]:
    if len(text) < 2 or count(text) <= size:
        return [text]
    middle = len(text) // 2
    return _halve(text[:middle], count, size) + _halve(text[middle:], count, size)
