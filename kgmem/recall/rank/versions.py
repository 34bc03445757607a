"""Versions: candidates that say the same thing at different times, with another value."""

from collections.abc import Hashable, Iterator

import numpy as np

from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column


def newest_version_first(c: Candidates, strength: Column) -> Column:
    """Versions exchange their strengths, so that the newest has the best. No other candidate moves.

    A question cannot tell them apart, so what orders them otherwise is noise. A signal would not do:
    no weight beats all noise, and a large one pushes the older versions out of a question about them all.
    """
    if c.question.periods or "earliest" in c.question.intents:
        return strength
    current, strength = c.question.current_session, strength.copy()
    for versions in _differing_in_numbers(c):
        versions.sort(key=lambda i: (c.rows[i].session_id == current, c.newness[i]))
        strength[versions] = np.sort(strength[versions])
    return strength


def _differing_in_numbers(c: Candidates) -> Iterator[list[int]]:
    """One speaker's "My desk is number 7" and "My desk is number 8", unless the question names 7 or 8."""
    groups: dict[Hashable, list[int]] = {}
    for i in np.flatnonzero(c.is_message & (c.match.coverage > 0)).tolist():
        row = c.rows[i]
        wording = frozenset(term for term in row.terms if not term[0].isdecimal() or term in c.question.terms)
        groups.setdefault((wording, row.speaker, row.role), []).append(i)
    for group in groups.values():
        if len(group) > 1:
            yield group
