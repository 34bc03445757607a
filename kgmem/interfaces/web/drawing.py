"""The few nodes worth drawing: the way to each hit, or what is next to one node. Never the whole graph."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kgmem import Answer, Hit, Neighbour
from kgmem.interfaces.web.views import Json, cut

LABEL_CHARACTERS = 160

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
        """Joining two nodes that are there already would only tangle the routes."""
        for other in neighbours:
            if (other.kind, namespace, other.id) not in self._nodes:
                self.edge(place, self.node(other.kind, other.text, namespace, other.id), None)

    def star(self, centre: int, namespace: str, neighbours: Iterable[Neighbour]) -> None:
        for other in neighbours:
            place = self.node(other.kind, other.text, namespace, other.id)
            self.edge(*((centre, place) if other.outgoing else (place, centre)), other.relationship)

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
            self.edge(chain[-1], end := self.node("answer", answer.text), "concludes")
            lit.append([*chain, end])
        for hit in answer.citations:
            routes = (
                way for other, way in evidence if (other.namespace, other.id) == (hit.namespace, hit.id)
            )
            if not (route := next(routes, None)):
                evidence.append((hit, route := self.route(question, hit)))
            self.edge(route[-1], end := self.node("answer", answer.text), "cited")
            lit.append([route[-1], end] if answer.path else [*route, end])
        return evidence, lit

    def to_json(self) -> Json:
        return {"nodes": list(self._nodes.values()), "edges": list(self._edges.values())}
