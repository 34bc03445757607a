"""Recall, answers, a turn's context and a walk through the graph. Every reply is bounded."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import chain, zip_longest

import regex

from kgmem import Entity, Fact, Hit, Memory, Neighbour, NotFoundError, Recall
from kgmem.answer import UNANSWERABLE
from kgmem.browser import Browser
from kgmem.interfaces.web.asked import Around, Query, Question, Turn, handle
from kgmem.interfaces.web.drawing import Drawing, Found
from kgmem.interfaces.web.views import Json, span_of, standing, view
from kgmem.recall.explain import shares_by_group
from kgmem.recall.rank.signals import SIGNALS
from kgmem.text.terms import terms

HITS = 8
HITS_WITH_ASIDES = 3
ASIDES = 2  # beliefs and entities drawn beside a hit
NEIGHBOURS = 8

_OUTER_PUNCTUATION = regex.compile(r"^[^\w]+|[^\w+#]+$")


def recall(memory: Memory, asked: Query) -> Json:
    hits = _recalled(memory, asked)
    drawing = Drawing()
    question = drawing.node("question", asked.query)
    routes = [(hit, drawing.route(question, hit)) for hit in hits]
    for hit, route in routes[:HITS_WITH_ASIDES]:
        with suppress(NotFoundError):  # forgotten since it was recalled
            drawing.asides(route[-1], hit.namespace, _asides(handle(memory, hit.namespace), hit))
    assert hits.explanation
    return {
        **_drawn(memory, drawing, routes),
        "explanation": view(hits.explanation),
        "words": view(_typed(asked.query, hits.explanation.terms)),
    }


def answer(memory: Memory, asked: Question) -> Json:
    result = memory.answer(asked.query, steps=asked.steps, scope=asked.scope, limit=HITS, explain=True)
    # With no path of steps, the model read the first look-up's hits, whether or not it cites them.
    read = () if result.path else _recalled(memory, asked)
    drawing = Drawing()
    evidence, lit = drawing.reasoning(drawing.node("question", asked.query), result, read)
    reply = _drawn(memory, drawing, evidence)
    cited = {(hit.namespace, hit.id) for hit in result.citations}
    for hit in reply["hits"]:
        hit["cited"] = (hit["namespace"], hit["id"]) in cited
    steps = []
    for step in result.steps:
        steps.append(
            {"query": step.query, "note": step.note, "sums": step.calculations, "used": step in result.path}
        )
    told = {"text": result.text, "cut_off": result.cut_off, "declined": result.text == UNANSWERABLE}
    return reply | {"answer": view(told | {"steps": steps, "lit": lit})}


def neighbourhood(memory: Memory, asked: Around) -> Json:
    """A page of one kind of neighbour, or else a few of each kind."""
    found = memory.get(asked.id)
    window = asked.window(NEIGHBOURS)
    pages = Browser(memory).neighbours(found.id, window)
    wanted = [page for kind, page in sorted(pages.items()) if asked.kind in (None, kind)]
    in_turns = filter(None, chain.from_iterable(zip_longest(*(page.items for page in wanted))))
    shown = sorted(list(in_turns)[:NEIGHBOURS], key=lambda other: other.kind)
    drawing = Drawing()
    text = found.name if isinstance(found, Entity) else found.text
    centre = drawing.node(type(found).__name__.lower(), text, memory.namespace, found.id)
    drawing.star(centre, memory.namespace, shown)
    _describe(memory, drawing)
    return {
        "graph": drawing.to_json(),
        "more": window.skip + len(shown) < sum(page.total for page in wanted),
        "counts": {kind: page.total for kind, page in sorted(pages.items())},
        "page": NEIGHBOURS,
    }


def context(memory: Memory, asked: Turn) -> Json:
    """The prompt text for a turn, and what each of its labels stands for."""
    made = memory.context(asked.text, max_tokens=asked.max_tokens)
    labels: Json = {}
    for namespace in (memory.namespace, *memory.shared):
        found = Browser(handle(memory, namespace)).items(made.ids.values())
        for label, id in made.ids.items():
            if id in found:
                kind = type(found[id]).__name__.lower()
                about = {"namespace": namespace, "kind": kind, "id": id}
                labels.setdefault(label, about | {"predicate": getattr(found[id], "predicate", None)})
    return {"text": made.text, "tokens": made.tokens, "items": made.items, "labels": labels}


def _recalled(memory: Memory, asked: Query) -> Recall:
    return memory.recall(asked.query, scope=asked.scope, limit=HITS, explain=True)


def _typed(query: str, sought: Sequence[str]) -> list[str]:
    """The words of a question that were searched for, as they were typed. Terms are stems."""
    words = []
    for word in query.split():
        if not set(terms(word)).isdisjoint(sought):
            words.append(_OUTER_PUNCTUATION.sub("", word) or word)
    return list(dict.fromkeys(words))


def _drawn(memory: Memory, drawing: Drawing, routes: Found) -> Json:
    """The drawing, and each hit once, by the first route that reached it."""
    sessions = defaultdict(list)
    for hit, _ in routes:
        sessions[hit.namespace].append(hit.session_id)
    titles = {}
    for namespace, ids in sessions.items():
        titles[namespace] = _describe(handle(memory, namespace), drawing, filter(None, ids))
    browser, graph = Browser(memory), drawing.to_json()
    first: dict[int, Json] = {}
    for hit, route in routes:
        if route[-1] not in first:
            title = titles[hit.namespace].get(hit.session_id)
            predicate = graph["nodes"][route[-1]].get("predicate")
            drawn = {"route": route, "session_title": view(title), "predicate": predicate}
            first[route[-1]] = _hit(browser, hit) | drawn
    return {"hits": list(first.values()), "graph": graph}


def _describe(memory: Memory, drawing: Drawing, sessions: Iterable[str] = ()) -> dict[str | None, str]:
    """Says of each drawn belief whether it holds, and titles what has a title. Gives the sessions' titles."""
    browser, namespace = Browser(memory), memory.namespace
    ids = drawing.stored("fact", namespace) + drawing.stored("document", namespace)
    for id, item in browser.items(ids).items():
        if isinstance(item, Fact):
            drawing.amend("fact", namespace, id, standing=standing(item), predicate=item.predicate)
        elif title := getattr(item, "title", None):
            drawing.amend("document", namespace, id, text=view(title))
    titles: dict[str | None, str] = {}
    for id, session in browser.sessions_by_id([*sessions, *drawing.stored("session", namespace)]).items():
        if session.title:
            titles[id] = session.title
            drawing.amend("session", namespace, id, text=view(session.title))
    return titles


def _hit(browser: Browser, hit: Hit) -> Json:
    groups = []
    for own in shares_by_group(hit):
        groups.append(
            {
                "id": own.group.name.lower(),
                "label": own.group.value,
                "share": own.share,
                "signals": own.signals,
            }
        )
    lowered = [(name, SIGNALS[name].label, part) for name, part in browser.lowered_by(hit).items()]
    # A document's first passage starts with its title.
    passage = (hit.passage or "").removeprefix(hit.title or "").strip()
    span = span_of(hit.passage or "", hit.text) or span_of(passage, hit.text)
    return dict(view(hit), groups=groups, lowered=lowered, span=span)


def _asides(memory: Memory, hit: Hit) -> list[Neighbour]:
    near = [other for other in memory.neighbours(hit.id, limit=14) if other.kind in ("fact", "entity")]
    return sorted(near, key=lambda other: other.kind != "fact")[:ASIDES]
