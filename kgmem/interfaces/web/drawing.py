"""The few nodes worth drawing: the way to each hit, or what is next to one node. Never the whole graph."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from kgmem import Answer, Hit, Neighbour
from kgmem.interfaces.web.views import Json, cut

LABEL_CHARACTERS = 160

Route = list[int]  # nodes in the order they were reached, by their place in the drawing


@dataclass
class Drawing:
    _nodes: dict[tuple[str, str, str], Json] = field(default_factory=dict)
    _edges: dict[frozenset[int], Json] = field(default_factory=dict)

    def node(self, kind: str, text: str, namespace: str = "", id: str = "") -> int:
        """A node's place, adding it if it is new. One that is not stored, such as a step, has no namespace."""
        new = {"kind": kind, "text": cut(text, LABEL_CHARACTERS), "namespace": namespace, "id": id}
        node = self._nodes.setdefault((kind, namespace, id), new | {"place": len(self._nodes)})
        node["text"] = node["text"] or new["text"]
        return int(node["place"])

    def edge(self, start: int, end: int, label: str | None) -> None:
        """Two nodes have one edge at most. One with no label is an aside, on nobody's route."""
        if start != end:
            self._edges.setdefault(frozenset((start, end)), {"start": start, "end": end, "label": label})

    def route(self, start: int, hit: Hit) -> Route:
        """Draws the way from a question to its hit."""
        route = [start]
        for hop in hit.path:
            route.append(self.node(hop.kind, hop.text, hit.namespace, hop.id))
            self.edge(route[-2], route[-1], hop.via)
        if (last := self.node(hit.kind, hit.passage or hit.text, hit.namespace, hit.id)) != route[-1]:
            self.edge(route[-1], last, "")
            route.append(last)
        return route

    def asides(self, place: int, namespace: str, neighbours: Iterable[Neighbour]) -> None:
        for other in neighbours:
            self.edge(place, self.node(other.kind, other.text, namespace, other.id), None)

    def star(self, centre: int, namespace: str, neighbours: Iterable[Neighbour]) -> None:
        for other in neighbours:
            place = self.node(other.kind, other.text, namespace, other.id)
            self.edge(*((centre, place) if other.outgoing else (place, centre)), other.relationship)

    def reasoning(self, question: int, answer: Answer) -> tuple[list[tuple[Hit, Route]], list[Route]]:
        """Draws an answer's steps. Gives the route to each piece of evidence, and those that it rests on."""
        evidence: list[tuple[Hit, Route]] = []
        lit: list[Route] = []
        chain = [question]
        for number, step in enumerate(answer.steps):
            place = self.node("step", step.note or step.query, id=str(number))
            self.edge(chain[-1], place, f"step {number + 1}")
            routes = [(hit, self.route(place, hit)) for hit in step.evidence]
            evidence += routes
            if step in answer.path:
                chain.append(place)
                lit += [route for _, route in routes]
        if not (cited := answer.citations) and len(chain) == 1:
            return evidence, []
        end = self.node("answer", answer.text)
        if len(chain) > 1:
            self.edge(chain[-1], end, "concludes")
            lit.append([*chain, end])
        for hit in cited:
            if not (route := _route_to(hit, evidence)):
                evidence.append((hit, route := self.route(question, hit)))
            self.edge(route[-1], end, "cited")
            lit.append([*route, end])
        return evidence, lit

    def to_json(self) -> Json:
        return {"nodes": list(self._nodes.values()), "edges": list(self._edges.values())}


def _route_to(hit: Hit, evidence: Sequence[tuple[Hit, Route]]) -> Route | None:
    return next((route for other, route in evidence if other == hit), None)
