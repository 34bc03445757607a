"""What the page can ask for. Every reply is bounded, whatever the namespace holds."""

from contextlib import suppress

from pydantic import BaseModel, ConfigDict, NonNegativeInt

from kgmem import Entity, Fact, Hit, Memory, Message, Neighbour, NotFoundError, Recall
from kgmem.interfaces.web.drawing import Drawing, Found
from kgmem.interfaces.web.views import Json, view
from kgmem.recall.explain import shares_by_group
from kgmem.records import Scope, Undo

HITS = 8
HITS_WITH_ASIDES = 3
ASIDES = 2  # beliefs and entities drawn beside a hit
NEIGHBOURS = 14
TURNS = 10  # on each side of a message
SESSIONS = 12
BELIEFS = 100
EVIDENCE = 20
HISTORY = 50

_END_OF_TIME = "9999-01-01"  # so that beliefs about the future are listed too


class InNamespace(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    namespace: str | None = None

    def handle(self, memory: Memory) -> Memory:
        return memory if self.namespace is None else _handle(memory, self.namespace)


class ById(InNamespace):
    id: str


class Retraction(ById):
    reason: str


class Reinstatement(ById):
    undo: Undo | None = None


class Query(InNamespace):
    query: str
    scope: Scope = "all"


class Question(Query):
    steps: int = 1


class Page(InNamespace):
    containing: str = ""
    skip: NonNegativeInt = 0


def overview(memory: Memory, _: InNamespace) -> Json:
    status = memory.status()
    return {
        "namespace": memory.namespace,
        "namespaces": sorted({memory.namespace, *memory.namespaces()}),
        "shared": memory.shared,
        "counts": status.counts,
        "problems": status.problems,
        "llm": status.models.get("llm"),
        "sessions": view(memory.sessions(limit=SESSIONS)),
    }


def recall(memory: Memory, asked: Query) -> Json:
    hits = _recalled(memory, asked)
    drawing = Drawing()
    question = drawing.node("question", asked.query)
    routes = [(hit, drawing.route(question, hit)) for hit in hits]
    for hit, route in routes[:HITS_WITH_ASIDES]:
        with suppress(NotFoundError):  # forgotten since it was recalled
            drawing.asides(route[-1], hit.namespace, _asides(_handle(memory, hit.namespace), hit))
    return {"hits": _hits(routes), "graph": drawing.to_json(), "explanation": view(hits.explanation)}


def answer(memory: Memory, asked: Question) -> Json:
    result = memory.answer(asked.query, steps=asked.steps, scope=asked.scope, limit=HITS, explain=True)
    # With no path of steps, the model read the first look-up's hits, whether or not it cites them.
    read = () if result.path else _recalled(memory, asked)
    drawing = Drawing()
    evidence, lit = drawing.reasoning(drawing.node("question", asked.query), result, read)
    cited = {(hit.namespace, hit.id) for hit in result.citations}
    steps = [
        {"query": step.query, "note": step.note, "sums": step.calculations, "used": step in result.path}
        for step in result.steps
    ]
    return {
        "hits": [hit | {"cited": (hit["namespace"], hit["id"]) in cited} for hit in _hits(evidence)],
        "graph": drawing.to_json(),
        "answer": view({"text": result.text, "cut_off": result.cut_off, "steps": steps, "lit": lit}),
    }


def item(memory: Memory, asked: ById) -> Json:
    """An item, with the turns round a message, or the evidence and history of a belief."""
    found = memory.get(asked.id, around=TURNS)
    more: Json = {}
    if isinstance(found, Message):
        more = {
            "before": found.before,
            "after": found.after,
            "earlier": len(found.before) == TURNS,
            "later": len(found.after) == TURNS,
        }
    elif isinstance(found, Fact):
        more = {
            "evidence": [memory.get(id) for id in found.sources[-EVIDENCE:]],
            "sources": len(found.sources),
            "history": _near(found, memory.history(found.id)),
        }
    return {"item": view(found), **view(more)}


def session(memory: Memory, asked: ById) -> Json:
    """A session's last turns, in the form that `item` gives a message."""
    if not (last := memory.messages(asked.id, last=1)):
        raise NotFoundError(f"Namespace {memory.namespace!r} has no session {asked.id!r}; check both.")
    return item(memory, ById(id=last[0].id))


def neighbourhood(memory: Memory, asked: ById) -> Json:
    found = memory.get(asked.id)
    neighbours = memory.neighbours(found.id, limit=NEIGHBOURS + 1)
    drawing = Drawing()
    text = found.name if isinstance(found, Entity) else found.text
    centre = drawing.node(type(found).__name__.lower(), text, memory.namespace, found.id)
    drawing.star(centre, memory.namespace, neighbours[:NEIGHBOURS])
    return {"graph": drawing.to_json(), "more": len(neighbours) > NEIGHBOURS}


def beliefs(memory: Memory, asked: Page) -> Json:
    """One page of all that was ever believed, the latest to begin first."""
    words = asked.containing.casefold().split()
    facts = memory.facts(as_of=_END_OF_TIME, include_ended=True, include_retracted=True)
    facts = [fact for fact in facts if all(word in _searched(fact) for word in words)]
    facts.sort(key=lambda fact: (fact.valid_from or fact.asserted_at, fact.id), reverse=True)
    return {"facts": view(facts[asked.skip : asked.skip + BELIEFS]), "total": len(facts), "page": BELIEFS}


def retract(memory: Memory, asked: Retraction) -> Json:
    return {"item": view(memory.retract(asked.id, reason=asked.reason))}


def reinstate(memory: Memory, asked: Reinstatement) -> Json:
    return {"item": view(memory.reinstate(asked.id, undo=asked.undo))}


def _handle(memory: Memory, namespace: str) -> Memory:
    """Only the namespace that the explorer was opened on reads the shared ones."""
    return memory if namespace == memory.namespace else memory.for_namespace(namespace)


def _recalled(memory: Memory, asked: Query) -> Recall:
    return memory.recall(asked.query, scope=asked.scope, limit=HITS, explain=True)


def _hits(routes: Found) -> list[Json]:
    """Each hit once, by the first route that reached it."""
    first: dict[int, Json] = {}
    for hit, route in routes:
        first.setdefault(route[-1], view(hit) | {"route": route, "groups": _groups(hit)})
    return list(first.values())


def _groups(hit: Hit) -> list[Json]:
    return [
        {"id": own.group.name.lower(), "label": own.group.value, "share": own.share, "signals": own.signals}
        for own in shares_by_group(hit)
    ]


def _asides(memory: Memory, hit: Hit) -> list[Neighbour]:
    near = [n for n in memory.neighbours(hit.id, limit=NEIGHBOURS) if n.kind in ("fact", "entity")]
    return sorted(near, key=lambda other: other.kind != "fact")[:ASIDES]


def _near(fact: Fact, history: list[Fact]) -> list[Fact]:
    place = next((i for i, other in enumerate(history) if other.id == fact.id), 0)
    start = max(place - HISTORY // 2, 0)
    return history[start : start + HISTORY]


def _searched(fact: Fact) -> str:
    return f"{fact.text} {fact.subject} {fact.predicate} {fact.value}".casefold()
