"""A turn's context and a person's profile, from end to end."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from kgmem.backend import Backend
from kgmem.beliefs.queries import subject_named
from kgmem.context import gate
from kgmem.context.layout import profile_start, standing_start
from kgmem.context.profile import ranked as ranked_lines
from kgmem.context.standing import Standing, Wanted, standing_of
from kgmem.context.turns import Turns
from kgmem.recall import Ranking, Request
from kgmem.recall.gather import Gathered, gather, searcher
from kgmem.recall.prompt import hits_context
from kgmem.recall.rank import Candidates, Ranked, rank
from kgmem.recall.run import _hits
from kgmem.records import Context, Hit, Metadata, Time
from kgmem.store.graph import Graph
from kgmem.store.profile import Shelf, Shelved
from kgmem.validation import as_count
from kgmem.write.checks import checked_messages

TOKENS_A_HIT = 30
TOKENS_A_LINE = 16
MAX_HITS = 400
MAX_LINES = 500
USUAL_LIMIT = 40  # up to this, a recall searches no deeper than one for ten hits
_SHOWN_FOR_SURE = 15  # hits


def profile(graph: Graph, subject: str | None, max_tokens: int) -> Context:
    max_tokens = as_count(max_tokens, "max_tokens")
    subject = None if subject in (None, "I") else subject_named(graph, subject or "")
    wanted = Wanted(at=datetime.now(UTC), depths=_profile_depths(max_tokens))
    return _as_profile(standing_of(graph, subject, wanted), max_tokens)


def context(
    backend: Backend,
    namespace: str,
    shared: Sequence[str],
    ranking: Ranking,
    messages: object,
    *,
    max_tokens: int,
    session_id: str | None,
    now: Time | None,
    where: Metadata | None,
) -> Context:
    max_tokens = as_count(max_tokens, "max_tokens")
    turns = Turns(checked_messages(messages), session_id)
    request = request_for(turns, max_tokens, session_id, now, where)
    clock = datetime.now(UTC)
    wanted = Wanted(
        at=max(clock, request.now or clock),
        depths=_standing_depths(max_tokens),
        texts=turns.texts,
        leaves_out=lambda shelved: _is_in_prompt(shelved, turns) or _is_elsewhere(shelved, request.where),
    )
    # Its statements run while the question is embedded and searched.
    with ThreadPoolExecutor(1) as beside:
        reading = beside.submit(standing_of, backend.graph(namespace), None, wanted)
        hits = []
        if request.query and not turns.asks_about_the_user:
            hits = backend.with_current_embedder(
                lambda: _recalled(backend, namespace, shared, ranking, request, turns, max_tokens)
            )
        standing = reading.result()

    start = standing_start(standing, max_tokens)
    if turns.asks_about_the_user:
        wanted = replace(wanted, depths=_profile_depths(max_tokens))
        hits = _as_hits(standing_of(backend.graph(namespace), None, wanted), namespace)
    left_out = {*start.ids.values(), *standing.taken_back}
    hits = [hit for hit in hits if hit.namespace != namespace or hit.id not in left_out]
    return hits_context(hits, max_tokens=max_tokens, start=start)


def request_for(
    turns: Turns, max_tokens: int, session_id: str | None, now: Time | None, where: Metadata | None
) -> Request:
    # The turns themselves may be stored, and take places in the indexes.
    limit = max(USUAL_LIMIT, _hits_to_fill(max_tokens) // 2) + len(turns) // 2
    query = turns.query()
    return Request(query, limit=min(limit, MAX_HITS), current_session=session_id, now=now, where=where)


def ranked_for(
    gathered: Gathered, turns: Turns, ranking: Ranking, max_tokens: int
) -> tuple[Gathered, Ranked]:
    """The candidates without what the prompt has already, and their order."""
    c = gathered.candidates
    passed = {row.id for row in c.rows if turns.holds_passage(row)}
    in_prompt = [row.id in passed or bool(row.sources and passed.issuperset(row.sources)) for row in c.rows]
    c = replace(c, eligible=c.eligible & ~np.array(in_prompt, dtype=bool))
    return replace(gathered, candidates=c), rank(c, ranking, _hits_to_fill(max_tokens))


def _recalled(
    backend: Backend,
    namespace: str,
    shared: Sequence[str],
    ranking: Ranking,
    request: Request,
    turns: Turns,
    max_tokens: int,
) -> list[Hit]:
    gathered, ranked = ranked_for(gather(backend, namespace, shared, request), turns, ranking, max_tokens)
    if not gate.is_relevant(gathered.candidates, ranked):
        return []
    ranked = replace(ranked, winners=_without_repeats(gathered.candidates, ranked.winners), signals={})
    request = Request(request.query, given=request.given | {"limit": MAX_HITS})
    return _hits(searcher(backend), namespace, request, gathered, ranking, ranked)


def _without_repeats(c: Candidates, winners: Sequence[int]) -> list[int]:
    """A fact adds nothing to the one message that it was drawn from."""
    shown = {c.rows[i].id for i in winners[:_SHOWN_FOR_SURE]}
    kept = []
    for i in winners:
        row = c.rows[i]
        shown.add(row.id)
        if shown.isdisjoint(row.sources):
            kept.append(i)
    return kept


def _is_in_prompt(shelved: Shelved, turns: Turns) -> bool:
    if not shelved.sources or len(shelved.sources) < len(shelved.fact.sources):
        return False
    return all(map(turns.holds_source, shelved.sources))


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
    lines = [*standing.lines, *ranked_lines(standing.instructions, standing.subject)]
    lines.sort(key=lambda line: -line.importance)
    return hits_context([], max_tokens=max_tokens, start=profile_start(lines, max_tokens))


def _as_hits(standing: Standing, namespace: str) -> list[Hit]:
    hits = []
    for line in standing.lines:
        fact = line.fact
        hit = Hit(id=fact.id, kind="fact", namespace=namespace, text=fact.text, score=1, at=fact.valid_from)
        speaker = fact.subject if fact.text == fact.value else None
        hits.append(replace(hit, speaker=speaker, updated_by=fact.updated_by))
    return hits


def _hits_to_fill(max_tokens: int) -> int:
    return min(10 + max_tokens // TOKENS_A_HIT, MAX_HITS)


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
