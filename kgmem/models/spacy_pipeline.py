"""The named things in a text. They depend on that text alone, so the order of ingest never matters."""

import os
import re
import threading
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from kgmem import settings
from kgmem.models import spacy_loading
from kgmem.text.english import is_also_a_name, is_common
from kgmem.text.entities import Name, full_name, name_key
from kgmem.text.shapes import LONGEST_NAME, Span, is_filler, shaped_names

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc

_TYPES = {
    "PERSON": "person",
    "PER": "person",
    "ORG": "organisation",
    "GPE": "place",
    "LOC": "place",
    "FAC": "place",
    "PRODUCT": "product",
    "EVENT": "event",
    "WORK_OF_ART": "work",
    "LAW": "work",
    "LANGUAGE": "language",
}
_AMOUNTS = frozenset({"DATE", "TIME", "PERCENT", "MONEY", "QUANTITY", "ORDINAL", "CARDINAL"})
_SENTENCE = re.compile(r"\S(?:[^\n.!?]|[.!?](?!\s)|(?<=\b[A-Z][rst])\.){0,1000}+[.!?]?")
_ADDRESSED = re.compile(r"\b(?i:hi|hey|hello|dear|thanks|thank you|bye|cheers|sorry|wow),? ([A-Z]\w+)")
_MOST_ADDRESSED = 20
_SENTENCES_A_ZONE = 512
_WORD = re.compile(r"[^\W\d_]+")

# Pipelines are shared across a process, and spaCy's are not safe in threads.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Pipeline:
    """Finds names by their spelling, and with spaCy's trained recogniser where there is one.

    `name` is a package, a folder or "blank". It defaults to KGMEM_SPACY_MODEL, then to what is installed or
    can be fetched. Nothing is loaded before the first text that may hold a name.
    """

    def __init__(self, name: str | None = None) -> None:
        self._name = name or settings.env("KGMEM_SPACY_MODEL")

    @property
    def trained(self) -> bool:
        """Whether a trained pipeline is at hand. Asking loads and fetches nothing."""
        if "_nlp" in vars(self):
            return self._nlp is not None
        if self._name is None:
            return spacy_loading.find() is not None
        return self._name != spacy_loading.BLANK and spacy_loading.exists(self._name)

    @property
    def description(self) -> str:
        """The pipeline's package or folder, or "blank"."""
        if self.trained:
            return self._name or spacy_loading.find() or spacy_loading.BLANK
        return (
            spacy_loading.BLANK if self._name in (None, spacy_loading.BLANK) else f"{self._name} (not found)"
        )

    def load(self) -> None:
        """Load a trained pipeline now, if one is at hand."""
        if self.trained:
            with _lock:
                _ = self._nlp

    def entities(self, texts: Iterable[str]) -> list[list[Name]]:
        """Each text's names, in order, one for each `name_key`."""
        texts = list(texts)
        spans = list(map(shaped_names, texts))
        if texts and not self._has_nothing_to_read(texts, spans):
            with _lock:
                if self._nlp is not None:
                    spans = _recognise(self._nlp, texts, spans)
        return list(map(_distinct, texts, spans))

    def _has_nothing_to_read(self, texts: Sequence[str], shaped: Sequence[list[Span]]) -> bool:
        """Loading takes a second, which a process that stores no name can save."""
        if "_nlp" in vars(self):
            return False
        for text, spans in zip(texts, shaped, strict=True):
            if any(_worth_reading(text, spans, english=True)):
                return False
        name = self._name or spacy_loading.find()
        return name is not None and spacy_loading.is_english(name)

    @cached_property
    def _nlp(self) -> "Language | None":
        if self._name is None:
            return spacy_loading.load_default()
        return None if self._name == spacy_loading.BLANK else spacy_loading.load(self._name)


def _recognise(nlp: "Language", texts: Sequence[str], shaped: Sequence[list[Span]]) -> list[list[Span]]:
    pieces = []
    for index, text in enumerate(texts):
        for sentence in _worth_reading(text, shaped[index], english=nlp.lang == "en"):
            pieces.append((index, sentence))
    found: dict[int, list[Span]] = defaultdict(list)
    for first in range(0, len(pieces), _SENTENCES_A_ZONE):
        batch = pieces[first : first + _SENTENCES_A_ZONE]
        # spaCy cannot take a lone surrogate; "?" keeps the offsets.
        sentences = [piece[0].encode(errors="replace").decode() for _, piece in batch]
        # A zone frees the words that spaCy would otherwise keep for ever.
        with nlp.memory_zone():
            for (index, piece), doc in zip(batch, nlp.pipe(sentences, batch_size=64), strict=True):
                found[index] += _spans_of(doc, piece.start())
    return [_merge(text, shaped[index], found[index]) for index, text in enumerate(texts)]


def _spans_of(doc: "Doc", offset: int) -> Iterator[Span]:
    for entity in doc.ents:
        if entity.label_ not in _AMOUNTS:
            yield Span(offset + entity.start_char, offset + entity.end_char, _TYPES.get(entity.label_))


def _worth_reading(text: str, shaped: Sequence[Span], *, english: bool) -> Iterator[re.Match[str]]:
    """The sentences that may hold a name. Most hold none, and the model is the cost of ingest."""
    starts = [span.start for span in shaped if span.type is None]
    for sentence in _SENTENCE.finditer(text):
        opener = _WORD.search(sentence[0])
        if (
            not english
            or bisect_left(starts, sentence.start()) < bisect_left(starts, sentence.end())
            or (opener and opener[0].istitle() and is_also_a_name(opener[0]))
        ):
            yield sentence


def _merge(text: str, shaped: Sequence[Span], recognised: Iterable[Span]) -> list[Span]:
    """Spelling sets a name's edges, as it does so the same way in every sentence.

    The model gives types, adds what spelling missed, and joins runs such as "Lord of the Rings".
    """
    spans, starts, ends = {}, [], []
    for span in shaped:
        spans[span.start] = span
        starts.append(span.start)
        ends.append(span.end)
    for span in recognised:
        inside = shaped[bisect_left(ends, span.start + 1) : bisect_left(starts, span.end)]
        words = text[span.start : span.end].split()
        if not inside:
            if _is_plausible(words) and span.end - span.start <= LONGEST_NAME:
                spans[span.start] = span
        elif any(part.type for part in inside):
            continue
        elif len(inside) == 1:
            spans[inside[0].start] = inside[0]._replace(type=span.type)
        elif len(inside) == 2 and text[inside[0].end : inside[1].start] in (" of the ", " for ", " the "):
            del spans[inside[1].start]
            spans[inside[0].start] = Span(inside[0].start, inside[1].end, span.type)
    return sorted(spans.values(), key=lambda span: span.start)


def _is_plausible(words: Sequence[str]) -> bool:
    """The model takes many a greeting or opening verb for a name."""
    for word in words:
        if not word.isalpha() or word.islower() or is_filler(word):
            return False
        if is_common(word) and not is_also_a_name(word):
            return False
    return bool(words)


def _distinct(text: str, spans: Iterable[Span]) -> list[Name]:
    names: dict[str, Name] = {}
    for span in spans:
        name = Name(text[span.start : span.end], span.type)
        names.setdefault(name_key(name.text), name)
    addressed = _ADDRESSED.findall(text)[:_MOST_ADDRESSED]
    found = []
    for name in names.values():
        # "Thanks, Kat! Hi Katarina." speaks to one person. Elsewhere Dan and Daniela may well be two.
        is_short_for_another = name.text in addressed and full_name(name.text, addressed)
        if not is_short_for_another:
            found.append(name)
    return found
