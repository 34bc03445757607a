"""Answers with checked citations, in one call or in steps, and rewordings of a query."""

from kgmem.answer.prompts import KINDS, UNANSWERABLE, QuestionKind
from kgmem.answer.reader import answer
from kgmem.answer.results import Answer, Step, Timings, Usage
from kgmem.answer.rewording import reword

__all__ = ["KINDS", "UNANSWERABLE", "Answer", "QuestionKind", "Step", "Timings", "Usage", "answer", "reword"]
