"""The one recall path: read the question, gather candidates, score them, and fetch the winners."""

from kgmem.recall.request import Request
from kgmem.recall.result import Explanation, Recall

__all__ = ["Explanation", "Recall", "Request"]
