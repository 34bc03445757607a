"""Recalls, shows the reader the evidence, and checks what comes back."""

import math
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from kgmem.answer.citations import split_citations
from kgmem.answer.path import strongest_path
from kgmem.answer.prompts import KINDS, UNANSWERABLE, kind_of, reader_prompt, step_prompt
from kgmem.answer.results import Answer, Step, Timings, Usage
from kgmem.answer.similarity import Embed, Similarity
from kgmem.answer.steps import read_step, wording
from kgmem.errors import InvalidInputError, ModelError
from kgmem.models.llm import Chat, Reply, explain, require
from kgmem.recall.prompt import hits_context
from kgmem.records import Context, Hit, Time
from kgmem.validation import as_count, as_text, as_time

MAX_STEPS = 20

_ANSWER_LABEL = re.compile(r"^\**answer\**:\**\s*", re.IGNORECASE)
_DECLINES = re.compile(
    rf"^\W*{UNANSWERABLE}\b|\b(is|be) \W?{UNANSWERABLE}\b|\b{UNANSWERABLE}\W*$"
    r"|^(sorry, )?(i (do not|don['’]t) know|(there is )?no information)\b[^,;]*$"
    r"|^the (memory|context) (does not|doesn['’]t) (say|give|mention|contain|provide|specify)\b[^,;]*$",
    re.IGNORECASE,
)


@dataclass(kw_only=True, slots=True)
class _Run:
    """One question's look-ups and calls, with what they cost."""

    look_up: Callable[[str], Sequence[Hit]]
    chat: Chat
    temperature: float | None
    max_tokens: int | None
    context_tokens: int | None
    started: float = field(default_factory=time.perf_counter)
    search_seconds: float = 0.0
    replies: list[Reply] = field(default_factory=list)

    def search(self, query: str) -> Sequence[Hit]:
        started = time.perf_counter()
        hits = self.look_up(query)
        self.search_seconds += time.perf_counter() - started
        return hits

    def context(self, hits: Sequence[Hit]) -> Context:
        return hits_context(hits, max_tokens=self.context_tokens)

    def ask(self, messages: list[dict[str, str]]) -> Reply:
        """A whole reply; or, if no model gave one, one that ran into `max_tokens`, marked as cut off."""
        replies = list(self.chat.attempts(messages, temperature=self.temperature, max_tokens=self.max_tokens))
        self.replies += replies
        if not replies[-1].problem:
            return replies[-1]
        for reply in {reply.model: reply for reply in replies}.values():  # each model's last
            if reply.cut_off and reply.text:
                return reply
        raise ModelError(explain(replies))

    def with_costs(self, result: Answer) -> Answer:
        usage = Usage(
            calls=sum(reply.sent for reply in self.replies),
            input_tokens=sum(reply.input_tokens for reply in self.replies),
            output_tokens=sum(reply.output_tokens for reply in self.replies),
        )
        rest = time.perf_counter() - self.started - self.search_seconds
        timings = Timings(search_ms=1000 * self.search_seconds, answer_ms=1000 * rest)
        return replace(result, usage=usage, timings=timings)


def answer(
    question: str,
    *,
    look_up: Callable[[str], Sequence[Hit]],
    chat: Chat | None,
    embed: Embed,
    steps: int = 1,
    kind: str | None = None,
    temperature: float | None = 0,
    max_tokens: int | None = 256,
    context_tokens: int | None = None,
    now: Time | None = None,
) -> Answer:
    """One look-up and one call; or, with `steps` above 1, at most that many of each and one last call."""
    question, today = as_text(question, "question"), as_time(now, "now")
    _check_options(steps, kind, temperature, max_tokens)
    run = _Run(
        look_up=look_up,
        chat=require(chat),
        temperature=temperature,
        max_tokens=max_tokens,
        context_tokens=context_tokens,
    )
    result = Answer(text=UNANSWERABLE, kind=kind or kind_of(question))
    hits = run.search(question)
    context = run.context(hits)
    if hits and context_tokens and not context.items:
        raise InvalidInputError(f"Evidence was found, but none fits in {context_tokens} tokens; allow more.")
    if not context.items:
        return run.with_costs(result)
    if steps > 1:
        similarity = Similarity(embed)
        taken = _take_steps(run, question, hits, steps, similarity, today)
        result = replace(result, steps=taken, path=strongest_path(question, taken, similarity))
        hits = _evidence_on(result.path) or hits
        context = run.context(hits)
    reply = run.ask(reader_prompt(question, context, result.kind, today, result.path))
    text, citations = split_citations(_ANSWER_LABEL.sub("", reply.text), context, hits)
    if not text.strip(" .,"):
        raise ModelError(
            f"{reply.model} named its sources and gave no answer; try again, or use another model."
        )
    if not _DECLINES.search(text):
        result = replace(result, text=text, citations=citations, cut_off=reply.cut_off)
    return run.with_costs(result)


def _evidence_on(path: Sequence[Step]) -> list[Hit]:
    by_id = {}
    for step in path:
        for hit in step.evidence:
            by_id[hit.id] = hit
    return list(by_id.values())


def _take_steps(
    run: _Run, question: str, hits: Sequence[Hit], ceiling: int, similarity: Similarity, now: datetime | None
) -> tuple[Step, ...]:
    steps: list[Step] = []
    query = question
    while True:
        context = run.context(hits)
        reply = run.ask(step_prompt(question, query, context, now, steps))
        if reply.cut_off:  # half a note or a query would mislead the steps after it
            return tuple(steps)
        step = read_step(reply.text, query, context, hits)
        step = replace(step, repeats=similarity.repeated(wording(step), [wording(other) for other in steps]))
        steps.append(step)
        searched = {other.query.casefold() for other in steps}
        if step.repeats is not None or len(steps) == ceiling:
            return tuple(steps)
        if step.next_query is None or step.next_query.casefold() in searched:
            return tuple(steps)
        query = step.next_query
        hits = run.search(query)


def _check_options(steps: int, kind: str | None, temperature: object, max_tokens: int | None) -> None:
    if not 1 <= as_count(steps, "steps") <= MAX_STEPS:
        raise InvalidInputError(f"steps must be from 1 to {MAX_STEPS}, not {steps}.")
    if kind is not None and kind not in KINDS:
        raise InvalidInputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    if temperature is not None and not (isinstance(temperature, int | float) and 0 <= temperature < math.inf):
        raise InvalidInputError(f"temperature must be a number, 0 or more, not {temperature!r}.")
    if max_tokens is not None and not as_count(max_tokens, "max_tokens"):
        raise InvalidInputError("max_tokens must be 1 or more, or None for the model's own limit.")
