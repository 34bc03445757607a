"""A column has one value for each candidate, in the order of their rows."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgmem.store.search import Passage

Column: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = NDArray[np.intp]  # for each row, the number of another; NO_ROW where there is none

NO_ROW = -1


def column(values: Sequence[float | None]) -> Column:
    """Numbers or booleans as a column, with None as NaN."""
    return np.array(values, dtype=np.float64)


def values_at(values: Column, rows: Rows) -> Column:
    """The values of other rows, with 0 for NO_ROW."""
    padded = np.concatenate([values, np.zeros((1, *values.shape[1:]))])
    return np.asarray(padded[rows])


def is_said(rows: Sequence[Passage]) -> Mask:
    """True for session content: messages and summaries. The rest is knowledge."""
    return np.array([row.kind in ("message", "summary") for row in rows], dtype=bool)


def is_quotation(rows: Sequence[Passage]) -> Mask:
    """True for a statement whose source is among the rows, and says the same in full."""
    at_hand = {row.id for row in rows if row.kind != "fact"}
    return np.array([row.is_statement and not at_hand.isdisjoint(row.sources) for row in rows], dtype=bool)
