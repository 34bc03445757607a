"""From the passages that the searches found to the candidates' rows: one for each item."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from kgmem.store.search import Link, Passage
from kgmem.text.entities import other_names


def rows_of(passages: Sequence[Passage]) -> list[Passage]:
    """They come in a fixed order, whatever order the searches gave."""
    by_item: dict[tuple[str, str], list[Passage]] = {}
    for passage in passages:
        by_item.setdefault(passage.key, []).append(passage)
    top_keyword = max([passage.keyword for passage in passages], default=0)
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
    kept = []
    for row in rows:
        if all(map(_is_sound, row.links)):
            kept.append(row)
        else:
            kept += _with_only(row, list(filter(_is_sound, row.links)))
    return kept


def _is_sound(link: Link) -> bool:
    return not link.guessed_from or link.hub_name in _other_names(*link.guessed_from)


@lru_cache
def _other_names(name: str, *namesakes: str) -> list[str]:
    return other_names(name, namesakes)


def _without_stray_links(rows: list[Passage]) -> list[Passage]:
    """A second step may have led through an item that the filters keep out."""
    found = {row.key for row in rows if row.from_index}
    seeds, unsure = set(found), set()
    for row in rows:
        for link in row.links:
            if (row.namespace, link.seed) in found:
                seeds.add(row.key)
            else:
                unsure.add((row.namespace, link.seed))
    if unsure <= seeds:
        return rows
    kept = []
    for row in rows:
        kept += _with_only(row, [link for link in row.links if (row.namespace, link.seed) in seeds])
    return kept


def _with_only(row: Passage, links: list[Link]) -> list[Passage]:
    """A row goes with its last link, unless an index found it."""
    if len(links) == len(row.links):
        return [row]
    return [replace(row, links=links)] if links or row.from_index else []
