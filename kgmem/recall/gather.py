"""Gathering: from a request to its candidates. Fitting starts here too."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from kgmem.backend import Backend
from kgmem.errors import EmbedderChangedError
from kgmem.models.sketches import warn_of_lost_words
from kgmem.recall.explain import Trace
from kgmem.recall.meaning import Meaning, meaning_of
from kgmem.recall.plan import plan_for
from kgmem.recall.question import Question, possible_names, read_question
from kgmem.recall.rank import Candidates
from kgmem.recall.request import Request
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
    search, trace, clock = searcher(backend), Trace(), datetime.now(UTC)
    moment = request.as_of or max(clock, request.now or clock)
    whole_names = search.speakers(namespace, possible_names(request.query))
    question = read_question(
        request.query,
        now=request.now or request.as_of or clock,
        speakers=list(whole_names),
        rewordings=request.rewordings,
        current_session=request.current_session,
    )
    speakers = [whole_names[name] for name in question.speakers]
    plan = plan_for(request, question)
    trace.finished("read")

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
        for selection in plan.speaker_searches(wide, found, speakers):
            passages += find(selection)
        candidates = plan.candidates(passages, meaning)
        if candidates.eligible.sum() >= request.limit or not any(passage.at_cut for passage in passages):
            break
    if meaning and meaning.lacks_words and any(passage.sketch for passage in passages):
        warn_of_lost_words(backend.embedder)
    trace.finished("search")
    return Gathered(candidates, wide, moment, trace)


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
