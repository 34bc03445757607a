"""How much of a session each of its turns gives, to someone who asks what the session was about."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kgmem.recall.question import SESSION_TERMS, Question
from kgmem.recall.rank.columns import Column, column
from kgmem.store.search import Passage
from kgmem.text.english import CHATTER
from kgmem.text.terms import terms

_SMALL_TALK = SESSION_TERMS.union(
    terms(" ".join(CHATTER)),
    terms("help today morning evening night see soon later talk discuss anything else know sounds perfect"),
    terms("problem pleasure lot really right brilliant lovely goodbye take care day need would like"),
)
_ENOUGH_TERMS = 8
_BEST_TURN = 0.85  # a summary comes before any turn


def telling(question: Question, rows: Sequence[Passage]) -> Column:
    """From 0 for small talk, and for this question itself, to 1 for a summary."""
    contents = [row.terms.difference(_SMALL_TALK, question.terms) for row in rows]
    counts = Counter[str]()
    for content in contents:
        counts.update(content)
    values = []
    for row, content in zip(rows, contents, strict=True):
        recurring = sum(counts[term] > 1 for term in content)  # what the talk came back to
        traits = [
            row.fact_count > 0,
            row.role == "user",
            row.features.name_count > 0 or row.features.has_number,
            not row.features.asks,
            min(recurring / _ENOUGH_TERMS, 1),
        ]
        substance = min(len(content) / _ENOUGH_TERMS, 1) ** 0.5
        values.append(substance * (1 + sum(traits) / len(traits)) / 2)
    turns = column(values)
    if "left_off" in question.intents:
        turns *= _closeness_to_end(rows, turns > 0)
    turns *= _BEST_TURN / (turns.max(initial=0) or 1)
    return np.where([row.kind == "summary" for row in rows], 1.0, turns)


def _closeness_to_end(rows: Sequence[Passage], counted: np.ndarray) -> Column:
    """From 1 for the last of the counted turns, down towards 0.4."""
    positions = column([row.position or 0 for row in rows])
    later = (positions[counted] > positions[:, None]).sum(axis=1)
    return np.asarray(0.4 + 0.6 * 0.7**later)
