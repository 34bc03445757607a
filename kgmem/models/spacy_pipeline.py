"""The named things in a text. They depend on that text alone, so the order of ingest never matters."""

import os
import re
import threading
from bisect import bisect_left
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
_WORD = re.compile(r"[^\W\d_]+")

# Pipelines are shared across a process, and spaCy's are not safe in threads.
_lock = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Pipeline:
    """Finds names by their spelling, and with spaCy's trained recogniser where there is one.

    `name` is a package, a folder or "blank". It defaults to KGMEM_SPACY_MODEL, then to what is installed or
    can be fetched. Nothing is loaded before the first text.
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

    def entities(self, texts: Iterable[str]) -> list[list[Name]]:
        """Each text's names, in order, one for each `name_key`."""
        texts = list(texts)
        spans = [shaped_names(text) for text in texts]
        if texts:
            with _lock:
                if self._nlp is not None:
                    spans = _recognise(self._nlp, texts, spans)
        return [_distinct(text, found) for text, found in zip(texts, spans, strict=True)]

    @cached_property
    def _nlp(self) -> "Language | None":
        if self._name is None:
            return spacy_loading.load_default()
        return None if self._name == spacy_loading.BLANK else spacy_loading.load(self._name)


def _recognise(nlp: "Language", texts: Sequence[str], shaped: Sequence[list[Span]]) -> list[list[Span]]:
    pieces = [
        (index, sentence)
        for index, text in enumerate(texts)
        for sentence in _worth_reading(text, shaped[index], english=nlp.lang == "en")
    ]
    found: list[list[Span]] = [[] for _ in texts]
    # A zone frees the words that spaCy would otherwise keep for ever.
    for first in range(0, len(pieces), 512):
        batch = pieces[first : first + 512]
        with nlp.memory_zone():
            # spaCy cannot take a lone surrogate; "?" keeps the offsets.
            docs = nlp.pipe((piece[0].encode(errors="replace").decode() for _, piece in batch), batch_size=64)
            for (index, piece), doc in zip(batch, docs, strict=True):
                found[index] += [
                    Span(piece.start() + ent.start_char, piece.start() + ent.end_char, _TYPES.get(ent.label_))
                    for ent in doc.ents
                    if ent.label_ not in _AMOUNTS
                ]
    return [_merge(*parts) for parts in zip(texts, shaped, found, strict=True)]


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
    spans = {span.start: span for span in shaped}
    starts, ends = [span.start for span in shaped], [span.end for span in shaped]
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
    return bool(words) and all(
        word.isalpha()
        and not word.islower()
        and not is_filler(word)
        and (is_also_a_name(word) or not is_common(word))
        for word in words
    )


def _distinct(text: str, spans: Iterable[Span]) -> list[Name]:
    names: dict[str, Name] = {}
    for span in spans:
        name = Name(text[span.start : span.end], span.type)
        names.setdefault(name_key(name.text), name)
    found = list(names.values())
    addressed = _ADDRESSED.findall(text)[:_MOST_ADDRESSED]
    # "Thanks, Kat! Hi Katarina." speaks to one person. Elsewhere Dan and Daniela may well be two.
    short = {name for name in addressed if full_name(name, addressed)}
    return [name for name in found if name.text not in short]
