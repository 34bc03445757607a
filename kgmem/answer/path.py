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
        grounds = max((similarity(finding, hit.passage or hit.text) for hit in step.evidence), default=-1.0)
        if step.calculations:
            grounds = 1.0  # it rests on the notes before it, and the calculator checked the rest
        extended = []
        for weight, path in paths:
            tie = max(similarity(finding, text) for text in (question, *(last.note for last in path[-1:])))
            # A bridge such as "Ines works at Brightmill" is tied to the question only by what it cites.
            tie = max([tie, *(similarity(question, hit.passage or hit.text) for hit in step.evidence)])
            hop = min(tie, grounds) - similarity.thresholds.unrelated
            if hop > 0:
                extended.append((weight + hop, (*path, step)))
        if extended:
            paths.append(max(extended, key=lambda candidate: candidate[0]))
    return max(paths, key=lambda candidate: candidate[0])[1]
