"""From the passages that the searches found to the candidates' rows: one for each item."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache

from kgmem.store.search import Link, Passage
from kgmem.text.entities import other_names


def rows_of(passages: Sequence[Passage]) -> list[Passage]:
    """They come in a fixed order, whatever order the searches gave."""
    by_item: dict[tuple[str, str], list[Passage]] = {}
    top_keyword = 0.0
    for passage in passages:
        by_item.setdefault(passage.key, []).append(passage)
        top_keyword = max(top_keyword, passage.keyword)
    rows = [_merged(by_item[key], top_keyword or 1) for key in sorted(by_item)]
    return _without_stray_links(_without_wrong_guesses(rows))


def _merged(parts: Sequence[Passage], top_keyword: float) -> Passage:
    """A long item is represented by its best passage, with the best scores of any."""
    if len(parts) == 1:
        return parts[0]
    best = max(parts, key=lambda part: (part.keyword / top_keyword + (part.cosine or 0), -(part.chunk or 0)))
    merged = replace(best, links=[], sketch=b"".join(part.sketch for part in parts))
    for part in parts:
        merged.keyword = max(merged.keyword, part.keyword)
        merged.from_vector_index |= part.from_vector_index
        merged.links += part.links
        if part.cosine is not None and (merged.cosine is None or part.cosine > merged.cosine):
            merged.cosine = part.cosine
    return merged


def _without_wrong_guesses(rows: Sequence[Passage]) -> list[Passage]:
    """The store links any two names of which one starts with the other. Few of those are one person's."""
    return _keeping_links(rows, lambda _, link: _is_sound(link))


def _is_sound(link: Link) -> bool:
    return not link.guessed_from or link.hub_name in _other_names(*link.guessed_from)


@lru_cache
def _other_names(name: str, *namesakes: str) -> list[str]:
    return other_names(name, namesakes)


def _without_stray_links(rows: Sequence[Passage]) -> list[Passage]:
    """A second step may have led through an item that the filters keep out."""
    found = {row.key for row in rows if row.from_index}
    seeds = set(found)
    for row in rows:
        for link in row.links:
            if (row.namespace, link.seed) in found:
                seeds.add(row.key)
    return _keeping_links(rows, lambda row, link: (row.namespace, link.seed) in seeds)


def _keeping_links(rows: Sequence[Passage], is_kept: Callable[[Passage, Link], bool]) -> list[Passage]:
    """A row goes with its last link, unless an index found it."""
    kept = []
    for row in rows:
        links = [link for link in row.links if is_kept(row, link)]
        if len(links) == len(row.links):
            kept.append(row)
        elif links or row.from_index:
            kept.append(replace(row, links=links))
    return kept
