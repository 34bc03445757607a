"""Gathering: from a request to its candidates. Fitting starts here too."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from kgmem.backend import Backend
from kgmem.errors import EmbedderChangedError
from kgmem.models.sketches import warn_of_lost_words
from kgmem.recall.explain import Trace
from kgmem.recall.meaning import Meaning, meaning_of
from kgmem.recall.names import Names, names_in, speakers_but_for_accents
from kgmem.recall.plan import SessionPlan, plan_for
from kgmem.recall.question import Question, read_question
from kgmem.recall.rank import Candidates
from kgmem.recall.request import Request
from kgmem.recall.sessions import sessions_meant
from kgmem.store.search import Passage, Search, Selection

# The chunks of a few long texts can fill an index's places. Each further try looks this much deeper.
_WIDENINGS = (1, 4, 16, 64)

_log = logging.getLogger("kgmem")


@dataclass(frozen=True, slots=True)
class Gathered:
    candidates: Candidates
    selection: Selection  # what the scope and the filters admit
    moment: datetime  # when facts must hold
    trace: Trace


def gather(backend: Backend, namespace: str, shared: Sequence[str], request: Request) -> Gathered:
    search, trace = searcher(backend), Trace()
    names = names_in(search, namespace, request.query)
    gathered = _gather(backend, namespace, shared, request, names, trace)
    heard = {row.speaker for row in gathered.candidates.rows if row.kind == "message" and row.speaker}
    if missed := speakers_but_for_accents(request.query, heard.difference(names.speakers.values())):
        names.speakers = missed | names.speakers
        return _gather(backend, namespace, shared, request, names, trace)
    return gathered


def _gather(
    backend: Backend, namespace: str, shared: Sequence[str], request: Request, names: Names, trace: Trace
) -> Gathered:
    search, clock = searcher(backend), datetime.now(UTC)
    moment = request.as_of or max(clock, request.now or clock)
    question = read_question(
        request.query,
        now=request.now or request.as_of or clock,
        speakers=list(names.speakers),
        rewordings=request.rewordings,
        other_names=names.others,
        current_session=request.current_session,
    )
    question = replace(question, whole_names=[names.speakers[name] for name in question.speakers])
    plan = plan_for(request, question)
    trace.finished("read")

    if request.scope != "knowledge" and (question.names_a_session or question.is_only_about_sessions):
        wide = plan.wide_search(namespace, shared, moment, 1)
        of_sessions = _of_sessions_meant(search, SessionPlan(request, question), wide)
        if question.is_only_about_sessions:
            trace.finished("search")
            return Gathered(of_sessions, wide, moment, trace)
        plan = plan_for(request, replace(question, asked_sessions=of_sessions.question.asked_sessions))

    meaning = _meaning(backend, question, request, trace)
    trace.finished("embed")

    def find(selection: Selection) -> list[Passage]:
        passages, generation = search.candidates(
            selection, meaning.vector if meaning else None, question.terms
        )
        if generation != search.generation:
            raise EmbedderChangedError
        return passages

    for widen in _WIDENINGS:
        wide = plan.wide_search(namespace, shared, moment, widen)
        found = find(wide)
        passages = list(found)
        for selection in plan.further_searches(wide, found):
            passages += find(selection)
        candidates = plan.candidates(passages, meaning)
        if candidates.eligible.sum() >= request.limit or not any(passage.at_cut for passage in passages):
            break
    if meaning and meaning.lacks_words and any(passage.sketch for passage in passages):
        warn_of_lost_words(backend.embedder)
    trace.finished("search")
    return Gathered(candidates, wide, moment, trace)


def _of_sessions_meant(search: Search, plan: SessionPlan, wide: Selection) -> Candidates:
    """The content of the first sessions that fit the question, and that tell anything."""
    said = plan.narrowed(wide.admitted[0])
    spans = search.session_spans(said.namespaces[0])
    for ids in sessions_meant(plan.question, spans, said):
        own = replace(plan, question=replace(plan.question, asked_sessions=ids))
        candidates = own.candidates(search.session_rows(said, ids), None)
        if candidates.eligible.any():
            return candidates
    return plan.candidates([], None)


def searcher(backend: Backend) -> Search:
    return Search(backend.database, backend.current.generation, backend.server.filters_vectors)


def _meaning(backend: Backend, question: Question, request: Request, trace: Trace) -> Meaning | None:
    if not (question.terms or any(map(str.isalnum, question.topic))):
        return None  # "???" has a vector, but no meaning
    try:
        return meaning_of(backend.embedder, question, request.rewordings)
    except Exception as error:  # noqa: BLE001 (a caller's embedder may raise anything, and keywords still work)
        trace.notes.append(f"The embedder failed, so only keywords and the graph were searched: {error}")
        _log.warning(trace.notes[-1])
        return None
