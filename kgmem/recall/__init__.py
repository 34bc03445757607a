"""The one recall path: read the question, plan, gather candidates, rank them, and fetch the winners."""

from kgmem.recall.rank import Ranking
from kgmem.recall.request import RecallOptions, Request
from kgmem.recall.result import Explanation, Recall
from kgmem.recall.run import recall, similar
from kgmem.recall.weights import load_ranking

__all__ = [
    "Explanation",
    "Ranking",
    "Recall",
    "RecallOptions",
    "Request",
    "load_ranking",
    "recall",
    "similar",
]
