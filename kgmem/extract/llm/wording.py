"""Finds a phrase in a turn, and the sentence and clause around it, in any language."""

import re
from functools import lru_cache

from kgmem.extract.llm import cues
from kgmem.text.terms import terms

ENOUGH = 0.66  # of a phrase's terms, so that a model may add one word in three

# Recalled memory, code and quotations in a turn are not its speaker's words.
_PASTED = re.compile(
    r"<(?P<tag>[\w-]{0,20}(?:memor|context|recall)[\w-]{0,20})\b[^>\n]{0,200}>.*?(?:</(?P=tag)>|\Z)"
    r"|^[^\n]{0,40}\b(?:memory|memories|recalled|known facts)\b[^\n.]{0,30}(?:\n[ \t]*[-*•\[\d][^\n]*)+"
    r"|```.*?(?:```|\Z)|^>[^\n]*"
    r"|(?<!called )(?<!named )(?<!love )(?<!like )(?<!is )[\"“](?:I|my|we)\b[^\"”\n]{0,500}[\"”]",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St)\.)(?<!Mrs\.)\s+|(?<=[。！？؟])|\n")
_CLAUSE_END = re.compile(
    r"[,;:]\s|[，、—–]| - |\b(?:but|because|so|pero|aber|mais|and(?= (?:i|we|my|he|she|they|now)\b))\b",
    re.IGNORECASE,
)


@lru_cache(maxsize=64)
def own_words(text: str) -> str:
    return _PASTED.sub("\n", text).replace("’", "'")


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(own_words(text)) if sentence.strip()]


def clauses(sentence: str) -> list[str]:
    return _CLAUSE_END.split(sentence)


def clause_with(phrase: str, sentence: str) -> str:
    return next((clause for clause in clauses(sentence) if holds(clause, phrase)), sentence)


def share_found(phrase: str, text: str) -> float:
    """How much of a phrase is in a text, from 0 to 1. One wrong number makes it 0."""
    wanted, present = _terms(phrase), _terms(text)
    if not wanted:
        return float(bool(phrase.strip() and re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.I)))
    missing = [term for term in wanted - present if not any(_inflects(term, other) for other in present)]
    if any(character.isdigit() for term in missing for character in term):
        return 0.0
    return 1 - len(missing) / len(wanted)


def holds(text: str, phrase: str) -> bool:
    """Whether the text has most of the phrase, and every name in it."""
    names = [word for word in phrase.split() if word[0].isupper()]
    return share_found(phrase, text) >= ENOUGH and all(share_found(name, text) for name in names)


def names(text: str, name: str) -> bool:
    return bool(_terms(name)) and share_found(name, text) == 1


def is_english(text: str) -> bool:
    return bool(cues.ENGLISH.search(text)) and not cues.NOT_ENGLISH.search(text)


def asks(sentence: str) -> bool:
    return sentence.rstrip(" \"'!)").endswith(("?", "？", "؟"))


@lru_cache(maxsize=1024)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _inflects(term: str, other: str) -> bool:
    """Whether `other` is `term` with another ending, as Москве is Москва: the stemmer knows only English."""
    stem = term[:-1] if len(term) > 4 else term
    both_words = term.isalpha() and other.isalpha()
    return both_words and len(stem) >= 4 and other.startswith(stem) and len(other) - len(stem) <= 2
