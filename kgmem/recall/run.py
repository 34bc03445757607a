"""A recall from end to end."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np

from kgmem.backend import Backend
from kgmem.errors import EmbedderChangedError, NotFoundError
from kgmem.recall.candidates import Candidates, Mask
from kgmem.recall.explain import Trace, main_link, path_to, why_empty
from kgmem.recall.fetch import fetch
from kgmem.recall.meaning import Meaning, meaning_of
from kgmem.recall.order import best_first, with_replacements
from kgmem.recall.plan import plan_search, plans_by_speaker
from kgmem.recall.question import Question, possible_names, read_question
from kgmem.recall.ranking import Ranking
from kgmem.recall.request import Options, Request, checked_limit
from kgmem.recall.result import Recall
from kgmem.recall.scores import scores_of, shares_of, weighted_sum
from kgmem.recall.signals import signals_of
from kgmem.records import Hit, Hop
from kgmem.store.search import Passage, Plan, Search
from kgmem.store.slices import Slice
from kgmem.validation import as_name

# The chunks of a few long texts can fill an index's places. Each further try looks this much deeper.
_WIDENINGS = (1, 4, 16, 64)

_log = logging.getLogger("kgmem")


@dataclass(frozen=True, slots=True)
class Gathered:
    """A question's candidates, before any ranking. Those not `eligible` only pass scores to others."""

    candidates: Candidates
    eligible: Mask
    plan: Plan
    moment: datetime  # when facts must hold
    trace: Trace


def recall(
    backend: Backend, namespace: str, shared: Sequence[str], ranking: Ranking, request: Request
) -> Recall:
    options = request.options
    gathered = gather(backend, namespace, shared, request)
    c, eligible, trace = gathered.candidates, gathered.eligible, gathered.trace
    signals = signals_of(c, ranking.weights)
    scores = scores_of(c, weighted_sum(signals, ranking, len(c)), eligible, ranking)
    floor = ranking.min_score if options.min_score is None else options.min_score
    passing = eligible & (scores.round(4) >= floor)
    winners = best_first(c, scores, passing, options.limit)
    trace.finished("rank")

    wanted = {i for i, _ in winners}
    for _ in range(2 if options.explain else 0):  # the items on the way to them, two steps back
        wanted |= {link[1] for i in wanted if (link := main_link(c, i))}
    chosen = [(c.rows[i].namespace, c.rows[i].id, c.rows[i].chunk) for i in sorted(wanted)]
    fetched = fetch(searcher(backend), gathered.plan, namespace, chosen, gathered.moment)
    texts = {key: found.hit.passage or found.hit.text for key, found in fetched.items()}
    hits: list[Hit] = []
    replacements: dict[str, Hit] = {}
    for i, score in winners:
        if not (found := fetched.get((c.rows[i].namespace, c.rows[i].id))):
            continue  # forgotten or retracted since the search
        values = {name: round(float(column[i]), 4) for name, column in signals.items() if column[i]}
        hit = replace(found.hit, score=score, signals=values)
        if options.explain:
            hit = replace(hit, shares=shares_of(values, ranking), path=path_to(c, i, texts))
        hits.append(hit)
        if (
            (fact := found.replacement)
            and fact.id not in options.exclude
            and not c.question.asks_before(fact.at)
        ):
            replacements.setdefault(fact.id, _brought_by(hit, fact, options.explain))
    hits = with_replacements(hits, replacements)[: options.limit]
    trace.finished("fetch")
    if not options.explain:
        return Recall(hits)
    trace.candidates |= {"ranked": int(eligible.sum()), "above_floor": int(passing.sum()), "hits": len(hits)}
    best = float(scores[eligible].max()) if eligible.any() else None
    return Recall(hits, trace.explanation(c, options, None if hits else why_empty(options, best, floor)))


def gather(backend: Backend, namespace: str, shared: Sequence[str], request: Request) -> Gathered:
    """Read the question and find its candidates. Fitting starts here too."""
    options, search, trace, clock = request.options, searcher(backend), Trace(), datetime.now(UTC)
    moment = options.as_of or max(clock, options.now or clock)
    speakers = search.speakers(namespace, possible_names(options.query))
    question = read_question(
        options.query,
        now=options.now or options.as_of or clock,
        speakers=list(speakers),
        rewordings=options.rewordings,
        current_session=options.current_session,
    )
    trace.finished("read")
    meaning = _meaning(backend, question, options, trace)
    trace.finished("embed")

    def find(plan: Plan) -> list[Passage]:
        passages, generation = search.candidates(plan, meaning.vector if meaning else None, question.terms)
        if generation != search.generation:
            raise EmbedderChangedError
        return passages

    for widen in _WIDENINGS:
        plan = plan_search(namespace, shared, options, question, moment, widen)
        passages = find(plan)
        further = plans_by_speaker(plan, passages, question, [speakers[name] for name in question.speakers])
        passages += [passage for own in further for passage in find(own)]
        c = Candidates(question, passages, meaning)
        in_scope = (
            np.ones(len(c), bool) if options.scope == "all" else c.is_said == (options.scope == "session")
        )
        eligible = in_scope & np.array([row.id not in options.exclude for row in c.rows], dtype=bool)
        if eligible.sum() >= options.limit or not any(passage.at_cut for passage in passages):
            break
    trace.finished("search")
    return Gathered(c, eligible, plan, moment, trace)


def similar(backend: Backend, namespace: str, id: str, limit: int) -> list[Hit]:
    """The items nearest in meaning to one, scored by cosine. There are none while it has no vector."""
    search, id, limit, now = searcher(backend), as_name(id, "id"), checked_limit(limit), datetime.now(UTC)
    if not (found := search.vectors_of(namespace, id)):
        raise NotFoundError(
            f"The namespace {namespace!r} has no message, document or fact {id!r}; check the id."
        )
    vectors, generation = found
    if generation != search.generation:
        raise EmbedderChangedError
    slices = [
        Slice(namespaces=(namespace,), kinds=("message", "summary", "document")),
        Slice(namespaces=(namespace,), kinds=("fact",), moment=now),
    ]
    nearest = search.nearest(slices, vectors, id, limit) if vectors else []
    plan = Plan(searched=slices, admitted=slices, facts_by_source=False)
    fetched = fetch(search, plan, namespace, [(namespace, near.id, near.chunk) for near in nearest], now)
    scored = [(fetched.get((namespace, n.id)), round(min(max(n.cosine, 0), 1), 4)) for n in nearest]
    return [replace(item.hit, score=score, signals={"vector": score}) for item, score in scored if item]


def searcher(backend: Backend) -> Search:
    return Search(backend.database, backend.current.generation, backend.server.filters_vectors)


def _meaning(backend: Backend, question: Question, options: Options, trace: Trace) -> Meaning | None:
    if not (question.terms or any(map(str.isalnum, question.topic))):
        return None  # "???" has a vector, but no meaning
    try:
        return meaning_of(backend.embedder, question, options.rewordings)
    except Exception as error:  # noqa: BLE001 (a caller's embedder may raise anything, and keywords still work)
        trace.notes.append(f"The embedder failed, so only keywords and the graph were searched: {error}")
        _log.warning(trace.notes[-1])
        return None


def _brought_by(message: Hit, fact: Hit, explain: bool) -> Hit:
    """The belief that outdates a message, as a hit that owes its place to that message."""
    fact = replace(fact, signals={"replaces": 1.0})
    last = Hop(via="SUPERSEDES", id=fact.id, kind="fact", text=fact.text)
    return replace(fact, shares={"replaces": 1.0}, path=(*message.path, last)) if explain else fact
