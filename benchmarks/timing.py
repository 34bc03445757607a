"""Timing, and the LoCoMo talk that the speed benchmarks store and ask."""

import statistics
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache
from typing import TypeVar

from benchmarks.common import LOCOMO
from kgmem import Session
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus

T = TypeVar("T")


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def milliseconds(action: Callable[[T], object], inputs: Iterable[T]) -> dict[str, float]:
    times = [1000 * seconds(lambda: action(given)) for given in inputs]  # noqa: B023 - called at once
    return {"p50": statistics.median(times), "p95": statistics.quantiles(times, n=20)[-1]}


@cache
def corpora() -> list[Corpus]:
    return list(Dataset(LOCOMO))


def talk(messages: int) -> list[Session]:
    """LoCoMo's first so many turns, with ids that fit one namespace."""
    sessions = []
    for corpus in corpora():
        for session in corpus.sessions:
            if own := [replace(m, id=f"{corpus.name}/{m.id}") for m in session.messages[:messages]]:
                sessions.append(replace(session, id=f"{corpus.name}/{session.id}", messages=own))
                messages -= len(own)
    return sessions


def questions(count: int) -> list[str]:
    return [question.text for corpus in corpora() for question in corpus.questions][:count]
