"""Which candidates win, and in what order."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgmem.recall.candidates import Candidates, Column, Mask
from kgmem.records import Hit

SCORE_DIGITS = 4  # closer than this is a tie, which goes to the newer


def best_first(c: Candidates, scores: Column, passing: Mask, limit: int) -> list[tuple[int, float]]:
    """The row and the score of each winner."""
    scores = scores.round(SCORE_DIGITS)
    rows = [int(i) for i in np.lexsort((-c.newness, -scores)) if passing[i]]
    # A fact restates its source. Where both would win and room is short, the place goes to something new.
    said = {c.rows[i].id for i in [i for i in rows if c.is_message[i]][:limit]}
    repeats = [i for i in rows if not said.isdisjoint(c.rows[i].sources or ()) and c.rows[i].kind == "fact"]
    winners = {*([i for i in rows if i not in repeats] + repeats)[:limit]}
    return [(i, float(scores[i])) for i in rows if i in winners]


def with_replacements(hits: Sequence[Hit], facts: dict[str, Hit]) -> list[Hit]:
    """Put each of `facts` directly above the best message that it outdates, at the better of their places."""
    ranked = {hit.id: hit for hit in hits if hit.kind == "fact" and hit.id in facts}
    outdated = {hit.outdated_by: hit for hit in reversed(hits) if hit.outdated_by in facts}
    ordered: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        fact_id = hit.id if hit.kind == "fact" else hit.outdated_by or ""
        pair = [ranked.get(fact_id, facts[fact_id]), outdated[fact_id]] if fact_id in outdated else []
        for each in (*pair, hit):
            ordered.setdefault((each.namespace, each.id), replace(each, score=hit.score))
    return list(ordered.values())
