"""The strongest path through the graph of a question, its steps and their evidence."""

from collections.abc import Sequence

from kgmem.answer.results import Step
from kgmem.answer.similarity import Similarity


def strongest_path(question: str, steps: Sequence[Step], similarity: Similarity) -> tuple[Step, ...]:
    """The chain of steps from the question with the most weight.

    A hop weighs what the weaker of two ties has over unrelated text: the step's tie to the question or
    the step before, and the tie to its evidence. So a step that drifts or has no grounds is on no path.
    """
    paths: list[tuple[float, tuple[Step, ...]]] = [(0.0, ())]
    for step in steps:
        if step.repeats is not None:
            continue
        finding = step.note or step.query
        grounds = _tie_to_evidence(finding, step, similarity)
        if step.calculations:
            grounds = 1.0  # it rests on the notes before it, and the calculator checked the rest
        # A bridge such as "Ines works at Brightmill" is tied to the question only by what it cites.
        to_question = max(similarity(finding, question), _tie_to_evidence(question, step, similarity))
        extended = []
        for weight, path in paths:
            tie = to_question
            if path:
                tie = max(tie, similarity(finding, path[-1].note))
            hop = min(tie, grounds) - similarity.thresholds.unrelated
            if hop > 0:
                extended.append((weight + hop, (*path, step)))
        if extended:
            paths.append(max(extended, key=lambda candidate: candidate[0]))
    return max(paths, key=lambda candidate: candidate[0])[1]


def _tie_to_evidence(text: str, step: Step, similarity: Similarity) -> float:
    return max((similarity(text, hit.passage or hit.text) for hit in step.evidence), default=-1.0)
