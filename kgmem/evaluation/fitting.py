"""Fits the signals' weights to labelled questions, on the candidates that the store really gives."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from kgmem.errors import InvalidInputError
from kgmem.evaluation import namespaces
from kgmem.evaluation.questions import Corpus, Question
from kgmem.memory import Memory
from kgmem.protocols import Progress
from kgmem.recall import Ranking, Request, load_ranking
from kgmem.recall.gather import gather
from kgmem.recall.rank import Candidates
from kgmem.recall.rank.columns import Column, Mask
from kgmem.recall.rank.scores import weighted_sum
from kgmem.recall.rank.signals import SIGNALS, signals_of

_SHRINKAGE = 0.15  # pulls weights to 0, with the strength of so many questions
_PLACES = 3  # evidence with fewer rivals than this ahead of it costs little
_MAX_STEPS = 50


@dataclass(frozen=True, slots=True)
class Example:
    """A question and its candidates. The columns are of those that may win, and leave out the facts."""

    corpus: str
    question: Question
    candidates: Candidates
    signals: Mapping[str, Column]
    is_evidence: Mask


def refit(memory: Memory, data: Sequence[Iterable[Corpus]], out: Path, progress: Progress) -> Ranking:
    """Write a ranking fitted to all the data sets together. `memory` lends its connection and models."""
    if out.is_dir() or not out.parent.is_dir():
        raise InvalidInputError(f"Cannot write {out}; name a file in a folder that exists.")
    start, models = load_ranking("fitted"), namespaces.models(memory)
    variant = f"{models['spacy']} {models['extractor']} "
    # Every corpus goes in before any question, as the keyword index's statistics span the database.
    homes = []
    for corpus in chain.from_iterable(data):
        if any(question.tests_recall for question in corpus.questions):
            own = namespaces.fill(memory, corpus, variant, progress).memory
            homes.append((own, replace(corpus, sessions=())))
    examples: list[Example] = []
    for number, (own, corpus) in enumerate(homes, 1):
        examples += examples_of(own, corpus, start.weights)
        progress("Asking", number, len(homes))
    fitted = replace(start, weights=fit(examples, start.weights))
    write_ranking(fitted, out)
    return fitted


def examples_of(memory: Memory, corpus: Corpus, weights: Mapping[str, float]) -> list[Example]:
    """The corpus's labelled questions, asked of the namespace that holds it."""
    examples = []
    for question in corpus.questions:
        if question.tests_recall:
            request = Request(question.text, scope="session", now=question.now)
            # The client returns only winners, and a fit learns most from those that lost.
            c = gather(memory._backend, memory.namespace, (), request).candidates
            is_evidence = np.array([row.id in question.evidence for row in c.rows], dtype=bool)
            signals = {name: values[c.eligible] for name, values in signals_of(c, weights).items()}
            examples.append(Example(corpus.name, question, c, signals, is_evidence[c.eligible]))
    return examples


def fit(examples: Sequence[Example], start: Mapping[str, float]) -> dict[str, float]:
    """Weights for the signals of `start`. One set by hand, or that no example shows, keeps its own."""
    examples = [each for each in examples if each.is_evidence.any() and not each.is_evidence.all()]
    if not examples:
        raise InvalidInputError("No question has both evidence and other messages to learn from; add some.")
    free, kept = [], {}
    for name, weight in start.items():
        if not SIGNALS[name].by_hand and any(example.signals[name].any() for example in examples):
            free.append(name)
        elif not SIGNALS[name].follows:  # its values would change with the weights
            kept[name] = weight
    cases = []
    for example in examples:
        signals = np.column_stack([example.signals[name] for name in free])
        offset = weighted_sum(example.signals, kept, len(example.is_evidence))
        cases.append(_Case(signals, offset, example.is_evidence, 1 / len(example.question.evidence)))
    weights = _minimise(cases, np.array([start[name] for name in free]))
    return dict(start) | dict(zip(free, weights.round(2).tolist(), strict=True))


def write_ranking(ranking: Ranking, path: Path) -> None:
    try:
        path.write_text(json.dumps(asdict(ranking), indent=2) + "\n", encoding="utf-8")
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}. Name another file.") from error


@dataclass(frozen=True, slots=True)
class _Case:
    signals: Column  # a row a candidate
    offset: Column  # what the signals that are not fitted add
    is_evidence: Mask
    share: float  # of the question's recall, that each piece of evidence is worth


def _minimise(cases: Sequence[_Case], weights: Column) -> Column:
    """Newton's method. The loss is convex, so where it starts makes no difference."""
    loss, slope, curvature = _loss(cases, weights)
    step = np.linalg.solve(curvature, slope)
    for _ in range(_MAX_STEPS):
        if np.abs(step).max() < 1e-3:
            break
        new_loss, slope, curvature = _loss(cases, weights - step)
        if new_loss < loss:
            loss, weights, step = new_loss, weights - step, np.linalg.solve(curvature, slope)
        else:
            step /= 2
    return weights


def _loss(cases: Sequence[_Case], weights: Column) -> tuple[float, Column, Column]:
    """A softmax loss for each piece of evidence against the other candidates, and its two derivatives."""
    loss = _SHRINKAGE * float(weights @ weights) / 2
    slope, curvature = _SHRINKAGE * weights, _SHRINKAGE * np.eye(len(weights))
    for case in cases:
        scores = case.signals @ weights + case.offset
        rivals, rival_scores = case.signals[~case.is_evidence], scores[~case.is_evidence]
        total = np.logaddexp.reduce(rival_scores)
        odds = np.exp(rival_scores - total)
        typical = odds @ rivals
        deficit = total - scores[case.is_evidence] - np.log(_PLACES)
        pull = np.exp(-np.logaddexp(0, -deficit))
        gaps, spread = typical - case.signals[case.is_evidence], rivals - typical
        loss += case.share * np.logaddexp(0, deficit).sum()
        slope += case.share * pull @ gaps
        curvature += case.share * (
            pull.sum() * (spread.T * odds) @ spread + (gaps.T * pull * (1 - pull)) @ gaps
        )
    return loss, slope, curvature
