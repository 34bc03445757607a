"""The few nodes worth drawing: the way to each hit, or what is next to one node. Never the whole graph."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kgmem import Answer, Hit, Neighbour
from kgmem.interfaces.web.views import Json, cut

LABEL_CHARACTERS = 160

# An arrow is read as a sentence, from its start to its end. These point the way that the graph stores them.
_AS_STORED = {
    "HAS_MESSAGE": "holds",
    "NEXT": "followed by",
    "MENTIONS": "mentions",
    "ABOUT": "is about",
    "SUPPORTED_BY": "rests on",
    "SUPERSEDES": "replaces",
    "UPDATES": "may update",
    "SUMMARIZES": "sums up",
    "SIMILAR_TO": "is like",
}
# Recall also walks against them. The key is the way, and the kind of node that it leaves; None is any kind.
_AS_WALKED: dict[tuple[str, str | None], str] = {
    ("vector", None): "close in meaning to",
    ("keyword", None): "shares words with",
    ("NEXT", None): "said near",
    ("MENTIONS", "entity"): "named in",
    ("HAS_MESSAGE", "message"): "is in",
    ("SUPPORTED_BY", "message"): "supports",
    ("SUPPORTED_BY", "document"): "supports",
    ("SUPERSEDES", None): "outdated by",
    ("UPDATES", None): "may be updated by",
}

Route = list[int]  # nodes in the order they were reached, by their place in the drawing
Found = list[tuple[Hit, Route]]


@dataclass
class Drawing:
    _nodes: dict[tuple[str, str, str], Json] = field(default_factory=dict)
    _edges: dict[frozenset[int], Json] = field(default_factory=dict)

    def node(self, kind: str, text: str, namespace: str = "", id: str = "") -> int:
        """A node's place, adding it if it is new. Only what is stored has a namespace."""
        new = {"kind": kind, "text": cut(text, LABEL_CHARACTERS), "namespace": namespace, "id": id}
        node = self._nodes.setdefault((kind, namespace, id), new | {"place": len(self._nodes)})
        node["text"] = node["text"] or new["text"]
        return int(node["place"])

    def edge(self, start: int, end: int, label: str | None, reading: str | None = None) -> None:
        """Two nodes have one edge at most. One with no label is an aside, on nobody's route."""
        if start != end:
            edge = {"start": start, "end": end, "label": label, "reading": reading or label}
            self._edges.setdefault(frozenset((start, end)), edge)

    def route(self, start: int, hit: Hit) -> Route:
        """Draws the way from a question to its hit."""
        route, leaving = [start], None
        for hop in hit.path:
            route.append(self.node(hop.kind, hop.text, hit.namespace, hop.id))
            self.edge(route[-2], route[-1], hop.via, _walked(hop.via, leaving))
            leaving = hop.kind
        if (last := self.node(hit.kind, hit.passage or hit.text, hit.namespace, hit.id)) != route[-1]:
            self.edge(route[-1], last, "")
            route.append(last)
        if hit.outdated_by:
            self.amend(hit.kind, hit.namespace, hit.id, standing="outdated")
        return route

    def stored(self, kind: str, namespace: str) -> list[str]:
        """The ids of a namespace's nodes of one kind."""
        return [key[2] for key in self._nodes if key[:2] == (kind, namespace)]

    def amend(self, kind: str, namespace: str, id: str, **values: str) -> None:
        if node := self._nodes.get((kind, namespace, id)):
            node.update(values)

    def asides(self, place: int, namespace: str, neighbours: Iterable[Neighbour]) -> None:
        """Joining two nodes that are there already would only tangle the routes."""
        for other in neighbours:
            if (other.kind, namespace, other.id) not in self._nodes:
                self.edge(place, self.node(other.kind, other.text, namespace, other.id), None)

    def star(self, centre: int, namespace: str, neighbours: Iterable[Neighbour]) -> None:
        for other in neighbours:
            place = self.node(other.kind, other.text, namespace, other.id)
            start, end = (centre, place) if other.outgoing else (place, centre)
            self.edge(start, end, other.relationship, _AS_STORED[other.relationship])

    def reasoning(
        self, question: int, answer: Answer, first_hits: Iterable[Hit]
    ) -> tuple[Found, list[Route]]:
        """Draws how an answer came about. Gives its evidence, and the routes that it rests on."""
        evidence = [(hit, self.route(question, hit)) for hit in first_hits]
        lit: list[Route] = []
        chain = [question]
        for number, step in enumerate(answer.steps):
            place = self.node("step", step.note or step.query, id=str(number))
            self.edge(chain[-1], place, f"step {number + 1}")
            found = [(hit, self.route(place, hit)) for hit in step.evidence]
            evidence += found
            if step in answer.path:
                chain.append(place)
                lit += [route for _, route in found]
        if answer.path:
            self.edge(chain[-1], end := self.node("answer", answer.text), "concludes", "leads to")
            lit.append([*chain, end])
        for hit in answer.citations:
            routes = (
                way for other, way in evidence if (other.namespace, other.id) == (hit.namespace, hit.id)
            )
            if not (route := next(routes, None)):
                evidence.append((hit, route := self.route(question, hit)))
            self.edge(route[-1], end := self.node("answer", answer.text), "cited", "cited in")
            lit.append([route[-1], end] if answer.path else [*route, end])
        return evidence, lit

    def to_json(self) -> Json:
        return {"nodes": list(self._nodes.values()), "edges": list(self._edges.values())}


def _walked(via: str, leaving: str | None) -> str:
    """`leaving` is None at the question."""
    if leaving is None and via in _AS_STORED:
        return "asks about"
    return _AS_WALKED.get((via, leaving)) or _AS_WALKED.get((via, None)) or _AS_STORED[via]
