"""Which candidates win, and in what order."""

import numpy as np

from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column, Mask


def best_first(c: Candidates, scores: Column, passing: Mask, limit: int) -> list[int]:
    """The winners' rows. Of two equal scores the newer is first."""
    order = np.lexsort((-c.newness, -scores))
    order = order[passing[order]]
    # Where room is short, a place goes to something new before it goes to a repetition.
    repeats = _repeats(c, order[c.is_message[order]][:limit].tolist())[order]
    chosen = np.concatenate([order[~repeats], order[repeats]])[:limit]
    winners: list[int] = order[np.isin(order, chosen)].tolist()
    return winners


def _repeats(c: Candidates, messages: list[int]) -> Mask:
    """The facts that were drawn from one of these messages."""
    ids = {c.rows[i].id for i in messages}
    return np.array([not ids.isdisjoint(row.sources) for row in c.rows], dtype=bool)
