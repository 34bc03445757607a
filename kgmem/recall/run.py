"""A recall from end to end."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from kgmem.backend import Backend
from kgmem.errors import EmbedderChangedError, NotFoundError
from kgmem.recall import explain
from kgmem.recall.fetch import fetch, with_successors
from kgmem.recall.gather import Gathered, gather, searcher
from kgmem.recall.question import Question
from kgmem.recall.rank import SCORE_DIGITS, Ranked, Ranking, rank, with_runners_up
from kgmem.recall.rank.versions import COMPARED, asked_version_first
from kgmem.recall.request import Request, checked_limit
from kgmem.recall.result import Recall
from kgmem.records import Hit
from kgmem.store.search import Search, Selection
from kgmem.store.slices import Slice
from kgmem.text.acknowledgements import is_acknowledgement
from kgmem.text.terms import terms
from kgmem.validation import as_name


def recall(
    backend: Backend, namespace: str, shared: Sequence[str], ranking: Ranking, request: Request
) -> Recall:
    usual_floor = ranking.min_score
    if request.min_score is not None:
        ranking = replace(ranking, min_score=request.min_score)
    gathered = gather(backend, namespace, shared, request)
    ranked = rank(gathered.candidates, ranking, request.limit)
    # A small limit or a high floor must not hide the later value of something, which may rank just below it.
    ranked = with_runners_up(gathered.candidates, ranked, COMPARED, usual_floor)
    gathered.trace.finished("rank")
    hits = hits_of(searcher(backend), namespace, request, gathered, ranking, ranked)
    gathered.trace.finished("fetch")
    if not request.explain:
        return Recall(hits)
    return Recall(hits, explain.account(request, gathered.trace, gathered.candidates, ranking, ranked, hits))


def similar(backend: Backend, namespace: str, id: str, limit: int) -> list[Hit]:
    """The items nearest in meaning to one, scored by cosine. There are none while it has no vector."""
    id, limit = as_name(id, "id"), checked_limit(limit)
    search, now = searcher(backend), datetime.now(UTC)
    if not (found := search.vectors_of(namespace, id)):
        raise NotFoundError(
            f"The namespace {namespace!r} has no message, document or fact {id!r}; check the id."
        )
    vectors, generation = found
    if generation != search.generation:
        raise EmbedderChangedError
    if not vectors:
        return []
    slices = [
        Slice(namespaces=(namespace,), kinds=("message", "summary", "document")),
        Slice(namespaces=(namespace,), kinds=("fact",), moment=now),
    ]
    nearest = search.nearest(slices, vectors, id, limit)
    chosen = [(namespace, near.id, near.chunk) for near in nearest]
    fetched = fetch(search, Selection(searched=slices, admitted=slices), namespace, chosen, now)
    hits = []
    for near in nearest:
        if item := fetched.get((namespace, near.id)):
            score = round(min(max(near.cosine, 0), 1), SCORE_DIGITS)
            hits.append(replace(item.hit, score=score, signals={"vector": score}))
    return hits


def hits_of(
    search: Search, namespace: str, request: Request, gathered: Gathered, ranking: Ranking, ranked: Ranked
) -> list[Hit]:
    """The winners with their texts, and the beliefs that outdate them."""
    c = gathered.candidates
    wanted = set(ranked.winners)
    if request.explain:
        wanted = explain.with_rows_on_the_way(c, wanted)
    chosen = [(*c.rows[i].key, c.rows[i].chunk) for i in sorted(wanted)]
    fetched = fetch(search, gathered.selection, namespace, chosen, gathered.moment)

    hits = []
    successors: dict[str, Hit] = {}
    for i in ranked.winners:
        if not (found := fetched.get(c.rows[i].key)):
            continue  # forgotten or retracted since the search
        if found.hit.role and is_acknowledgement(found.hit.text, found.hit.role):
            continue  # stored by a release that did not mark these, and not yet upgraded
        hit = replace(found.hit, score=float(ranked.scores[i]), signals=ranked.signals_at(i))
        if request.explain:
            hit = replace(hit, shares=explain.shares_of(hit, ranking), path=explain.path_to(c, i, fetched))
        hits.append(hit)
        fact = found.successor
        if fact and fact.id not in request.exclude and not c.question.asks_before(fact.at):
            successors.setdefault(fact.id, explain.brought_by(hit, fact))
    sources = {c.rows[i].id: c.rows[i].sources for i in ranked.winners}
    ordered = asked_version_first(c.question, with_successors(hits, successors), sources)
    return _cut(c.question, [hit for hit in ordered if hit.score >= ranking.min_score], request.limit)


def _cut(question: Question, hits: Sequence[Hit], limit: int) -> list[Hit]:
    """A belief does not take the last place from the message that brought it, if that is the better match."""
    kept = list(hits[:limit])
    if 0 < limit < len(hits) and hits[limit].outdated_by == kept[-1].id:
        fact, message = (
            question.topic_terms.intersection(terms(hit.text)) for hit in (kept[-1], hits[limit])
        )
        if not fact or len(fact) < len(message):
            kept[-1] = hits[limit]
    return kept
