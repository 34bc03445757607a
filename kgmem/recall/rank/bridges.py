"""What shares a rare entity with one of the best hits travels with it.

A fixed bonus would not do: the second step has none of the question's words, and in a large memory dozens
of turns have one. So it is lifted to a little below the hit that leads to it, however far down it was.
"""

import math

import numpy as np

from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column
from kgmem.text.terms import terms

FULL_LIFT = 16.0  # of the weighted sum. With this as its weight, the signal gives the whole lift
LEADERS = 8
MOST_LIFTED = 4
_STEP = 2.0  # how far below its leader a row lands, if only those two name the entity
_PER_FAN_OUT = 1.5  # and how much further, by the logarithm of the number of others that do
_GUESS = 0.5  # and if it only has a like name
_COMPLETION = 6.0  # how much it gains by having the words that its leader lacks
_LEAST_STEP = 0.3


def lift(c: Candidates) -> Column:
    """For each row, how far it is to rise, from 0 to 1."""
    contenders = np.flatnonzero(c.is_said if c.is_said.any() else c.eligible)
    leaders = contenders[np.argsort(-c.standing[contenders], kind="stable")[:LEADERS]]
    reached = _reached(c, {i: c.standing[i] for i in leaders.tolist()})
    for row, level in _reached(c, reached).items():
        reached.setdefault(row, level)
    lifts = np.zeros(len(c))
    rising = [row for row, level in reached.items() if level > c.standing[row] and c.eligible[row]]
    for row in sorted(rising, key=lambda row: (-reached[row], -c.standing[row]))[:MOST_LIFTED]:
        lifts[row] = min((reached[row] - c.standing[row]) / FULL_LIFT, 1)
    return lifts


def _reached(c: Candidates, levels: dict[int, float]) -> dict[int, float]:
    """The level of each row that is one entity away from those given."""
    reached: dict[int, float] = {}
    for i, row in enumerate(c.rows):
        for link in row.links:
            if link.relationship != "MENTIONS" or (seed := c.index[row.namespace, link.seed]) not in levels:
                continue
            if c.question.terms.keys() & terms(link.hub_name or ""):
                continue  # the question names it, so its mentions were found and weighed already
            cost = _STEP + _PER_FAN_OUT * math.log(link.fan_out) + _GUESS * bool(link.guessed_from)
            cost -= _COMPLETION * np.maximum(c.match.likeness[i] - c.match.likeness[seed], 0).sum()
            reached[i] = max(reached.get(i, -math.inf), levels[seed] - max(cost, _LEAST_STEP))
    return reached
