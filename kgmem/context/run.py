"""A turn's context and a person's profile, from end to end."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from heapq import merge

from kgmem.beliefs.queries import subject_named
from kgmem.context import gate
from kgmem.context.layout import profile_start, standing_start
from kgmem.context.profile import ranked
from kgmem.context.search import Found, Reader, request_for
from kgmem.context.standing import Standing, Wanted, standing_of
from kgmem.context.turns import Turns
from kgmem.recall import Request
from kgmem.recall.prompt import hits_context
from kgmem.records import Context, Hit, Metadata, Time
from kgmem.store.graph import Graph
from kgmem.store.profile import Shelf, Shelved
from kgmem.threads import Threads
from kgmem.validation import as_count
from kgmem.write.checks import checked_messages

TOKENS_A_LINE = 16
MAX_LINES = 500


def profile(graph: Graph, subject: str | None, max_tokens: int) -> Context:
    max_tokens = as_count(max_tokens, "max_tokens")
    subject = None if subject in (None, "I") else subject_named(graph, subject or "")
    wanted = Wanted(at=datetime.now(UTC), depths=_profile_depths(max_tokens))
    return _as_profile(standing_of(graph, subject, wanted), max_tokens)


def context(
    reader: Reader,
    messages: object,
    *,
    max_tokens: int,
    session_id: str | None,
    now: Time | None,
    where: Metadata | None,
) -> Context:
    max_tokens = as_count(max_tokens, "max_tokens")
    turns = Turns(checked_messages(messages), session_id)
    request = request_for(turns, max_tokens, session_id=session_id, now=now, where=where)
    graph, clock = reader.backend.graph(reader.namespace), datetime.now(UTC)
    wanted = Wanted(
        at=max(clock, request.now or clock),
        depths=_standing_depths(max_tokens),
        texts=turns.texts,
        leaves_out=lambda shelved: _is_in_prompt(shelved, turns) or _is_elsewhere(shelved, request.where),
    )
    # Its statements run while the question is embedded and searched.
    with Threads(1) as beside:
        reading = beside.submit(standing_of, graph, None, wanted)
        hits = []
        if request.query and not turns.asks_about_the_user:
            hits = reader.backend.with_current_embedder(
                partial(_recalled, reader, request, turns, max_tokens)
            )
        standing = reading.result()

    start = standing_start(standing, max_tokens)
    if turns.asks_about_the_user:
        wanted = replace(wanted, depths=_profile_depths(max_tokens))
        shown = set(start.ids.values())
        rest = [line for line in standing_of(graph, None, wanted).lines if line.fact.id not in shown]
        start = profile_start(rest, max_tokens, start)
    left_out = {*start.ids.values(), *standing.taken_back}
    hits = [hit for hit in hits if hit.namespace != graph.namespace or hit.id not in left_out]
    return hits_context(hits, max_tokens=max_tokens, start=start)


def _recalled(reader: Reader, request: Request, turns: Turns, max_tokens: int) -> list[Hit]:
    found = Found(reader, request, turns, max_tokens)
    return found.hits() if gate.is_relevant(found.candidates, found.ranked) else []


def _is_in_prompt(shelved: Shelved, turns: Turns) -> bool:
    if not shelved.sources or len(shelved.sources) < len(shelved.fact.sources):
        return False
    return turns.hold_all(shelved.sources)


def _is_elsewhere(shelved: Shelved, where: Metadata) -> bool:
    """Whether it was said only under other values of the filter's keys. Health holds everywhere."""
    if not (where and shelved.sources) or shelved.shelf in ("allergy", "health"):
        return False
    for source in shelved.sources:
        if all(source.metadata.get(key, value) == value for key, value in where.items()):
            return False
    return True


def _as_profile(standing: Standing, max_tokens: int) -> Context:
    """Here the instructions are facts like any other, and stay inside the fence."""
    requests = ranked(standing.instructions, standing.subject)
    lines = list(merge(standing.lines, requests, key=lambda line: -line.importance))
    return hits_context([], max_tokens=max_tokens, start=profile_start(lines, max_tokens))


def _standing_depths(max_tokens: int) -> dict[Shelf, int]:
    lines = min(8 + max_tokens // (5 * TOKENS_A_LINE), MAX_LINES)
    return {
        "allergy": lines,
        "health": lines,
        "instruction": lines // 2,
        "core": lines,
        "lasting": lines // 2,
    }


def _profile_depths(max_tokens: int) -> dict[Shelf, int]:
    lines = min(16 + max_tokens // TOKENS_A_LINE, MAX_LINES)
    return dict.fromkeys(("allergy", "health", "instruction", "core", "lasting", "passing"), lines)
