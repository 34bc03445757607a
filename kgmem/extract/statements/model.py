"""A linear model over a clause's features. `python -m benchmarks.statements fit` makes its weights."""

import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kgmem.extract.statements.candidates import Candidate
from kgmem.extract.statements.features import features, stem_keys
from kgmem.extract.statements.orders import is_worded_as_an_order
from kgmem.records import FactKind

KINDS: tuple[FactKind, ...] = ("state", "preference", "event", "plan", "instruction")
WEIGHTS = files(__package__) / "weights.npz"
WEIGHT_UNIT = 0.02  # weights are stored as whole multiples of this, which keeps the file small


class Judgement(NamedTuple):
    keep: float  # the probability that it is worth remembering
    kind: FactKind
    lasting: float


class Model:
    """Both tables have the columns keep, lasting and `KINDS`.

    `by_feature` has a row for each feature, then the intercepts. `by_stem` has one for each of `stems`,
    the keys of the dictionary's words. It was fitted through their vectors, so what was learned of
    "asthma" holds for "eczema", with no embedder needed here.
    """

    def __init__(
        self, by_feature: NDArray[np.int16], stems: NDArray[np.uint32], by_stem: NDArray[np.int16]
    ) -> None:
        self._by_feature = by_feature
        self._by_stem = by_stem
        self._row_of = {key: row for row, key in enumerate(stems.tolist())}

    def judge(self, candidate: Candidate) -> Judgement:
        rows = [self._row_of[key] for key in stem_keys(candidate.clause.text) if key in self._row_of]
        meaning = self._by_stem[rows].sum(axis=0) / math.sqrt(len(rows) or 1)
        wording = self._by_feature[[*features(candidate), -1]].sum(axis=0)
        keep, lasting, *kinds = (WEIGHT_UNIT * (wording + meaning)).tolist()
        if not is_worded_as_an_order(candidate):
            kinds[KINDS.index("instruction")] = -math.inf
        return Judgement(_probability(keep), KINDS[kinds.index(max(kinds))], round(_probability(lasting), 2))


@cache
def fitted_model() -> Model:
    with WEIGHTS.open("rb") as file:
        return Model(**np.load(file))


def _probability(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2
