"""Splits a reply into its words and the items that it names."""

import re
from collections.abc import Iterable

from kgmem.records import Context, Hit

_SHORT_ID = r"m\d{1,5}"
_IDS = rf"{_SHORT_ID}(?:(?:[ ,;]|and){{0,5}}{_SHORT_ID}){{0,50}}"
_LABEL = r"(?:sources?|ids?|items?|citations?):?\s?"
# A bracket straight after a word, as in row[m1], is the answer's own unless it names an item shown.
_CITATION = re.compile(
    rf"(?P<glued>(?<=\w))?\s?(?:\b{_LABEL})?[\[(【](?:{_LABEL})?(?P<ids>{_IDS})[\])】](?:,(?=\s?\[))?"
    rf"|^{_LABEL}(?P<listed>{_IDS})\.?$",
    re.IGNORECASE | re.MULTILINE,
)


def split_citations(reply: str, context: Context, hits: Iterable[Hit]) -> tuple[str, tuple[Hit, ...]]:
    """The reply without its citations, and the hits cited. An id that was not shown cites nothing."""
    named: list[str] = []

    def take(match: re.Match[str]) -> str:
        short_ids = re.findall(_SHORT_ID, (match["ids"] or match["listed"]).lower())
        shown = [context.ids[short] for short in short_ids if short in context.ids]
        named.extend(shown)
        part_of_answer = match[0].endswith(")") or (match["glued"] is not None and match[0].startswith("["))
        if part_of_answer and not shown:
            return match[0]
        return ""

    text = _CITATION.sub(take, reply).strip()
    by_id: dict[str, Hit] = {}
    for hit in hits:
        by_id.setdefault(hit.id, hit)
    return text, tuple(by_id[id] for id in dict.fromkeys(named) if id in by_id)
