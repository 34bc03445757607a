"""The one recall path: read the question, gather candidates, score them, and fetch the winners."""

from kgmem.recall.ranking import Ranking, load_ranking
from kgmem.recall.request import Request
from kgmem.recall.result import Explanation, Recall
from kgmem.recall.run import gather, recall, similar

__all__ = ["Explanation", "Ranking", "Recall", "Request", "gather", "load_ranking", "recall", "similar"]
