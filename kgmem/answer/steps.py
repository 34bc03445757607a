"""Reads the model's reply to one step."""

import re
from collections.abc import Sequence

from kgmem.answer.calculator import MAX_CHARACTERS, calculate
from kgmem.answer.citations import split_citations
from kgmem.answer.results import Step
from kgmem.errors import InvalidInputError
from kgmem.records import Context, Hit

MAX_CALCULATIONS = 5
UNCITED_EVIDENCE = 3  # the best hits stand in when a note names none

_LABEL = re.compile(r"(?:^[-*#\d.) ]{0,6}|(?<= ))(NOTE|CALC|SEARCH)\**:\**", re.MULTILINE)
_LOOSE_LABEL = re.compile(r"^[-*#\d.) ]{0,6}(note|calc|search)\**:", re.MULTILINE | re.IGNORECASE)
_DONE = re.compile(r"^[-* ]{0,4}(?i:done)[.!* ]{0,4}$|\bDONE\b[.!*]{0,3}", re.MULTILINE)
_NOTHING = re.compile(r"\W*(none|n/a|nothing|not needed|done)?\W*", re.IGNORECASE)


def read_step(reply: str, query: str, context: Context, hits: Sequence[Hit]) -> Step:
    """A reply with no labels is all note, and one with no SEARCH ends the steps."""
    labelled = _LOOSE_LABEL.sub(lambda match: f"{match[1].upper()}:", _DONE.sub("", reply))
    unlabelled, *parts = _LABEL.split(labelled.replace("```", ""))
    said: dict[str, list[str]] = {"NOTE": [], "CALC": [], "SEARCH": []}
    for label, text in zip(parts[::2], parts[1::2], strict=True):
        body = text.strip()
        if label != "NOTE":  # only a note runs over several lines
            body = body.partition("\n")[0].strip(' "`')
        if not _NOTHING.fullmatch(body):
            said[label].append(body)
    note, cited = split_citations("\n".join(said["NOTE"]) or unlabelled, context, hits)
    shown = [hit for hit in hits if hit.id in context.ids.values()]
    return Step(
        query=query,
        note=" ".join(note.split()),
        evidence=cited or tuple(shown[:UNCITED_EVIDENCE]),
        calculations=tuple(map(_worked_out, said["CALC"][:MAX_CALCULATIONS])),
        next_query=next(iter(said["SEARCH"]), None),
    )


def wording(step: Step) -> str:
    """All that the model wrote in a step, for comparing steps."""
    return " ".join(filter(None, (step.note, *step.calculations, step.next_query)))


def _worked_out(line: str) -> str:
    expression = line.partition("=")[0].strip().rstrip(".")  # the model's own result is dropped
    try:
        return f"{expression} = {calculate(expression)}"
    except InvalidInputError as refusal:
        return f"{expression[:MAX_CHARACTERS]}: {refusal}"
