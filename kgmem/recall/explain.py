"""The account of a recall: its stages, and the way to each hit."""

import time
from collections.abc import Mapping
from typing import Literal

from kgmem.recall.candidates import Candidates
from kgmem.recall.request import Options
from kgmem.recall.result import Explanation
from kgmem.records import Hop
from kgmem.store.search import Link

_HOP_CHARACTERS = 200


class Trace:
    """What a recall notes as it goes. Every recall keeps one, so that an explained run is the real one."""

    def __init__(self) -> None:
        self.candidates: dict[str, int] = {}
        self.milliseconds: dict[str, float] = {}
        self.notes: list[str] = []
        self._since = time.perf_counter()

    def finished(self, stage: str) -> None:
        start, self._since = self._since, time.perf_counter()
        self.milliseconds[stage] = self.milliseconds.get(stage, 0) + 1000 * (self._since - start)

    def explanation(self, c: Candidates, options: Options, why_empty: str | None) -> Explanation:
        question = c.question
        arms = {
            "vector": sum(row.from_vector_index for row in c.rows),
            "keyword": sum(row.keyword > 0 for row in c.rows),
            "graph": sum(bool(row.links) for row in c.rows),
        }
        return Explanation(
            terms=tuple(question.terms),
            speakers=tuple(question.speakers),
            periods=tuple((mention.period.start, mention.period.end) for mention in question.periods),
            intents=tuple(sorted(question.intents)),
            rewordings=options.rewordings,
            candidates=arms | self.candidates,
            milliseconds={stage: round(ms, 2) for stage, ms in self.milliseconds.items()},
            notes=tuple(self.notes),
            why_empty=why_empty,
        )


def why_empty(options: Options, best: float | None, floor: float) -> str:
    """`best` is the best score among the candidates that were in scope, if any were."""
    if not options.limit:
        return "limit is 0."
    if best is None and not any(map(str.isalnum, options.query)):
        return "The query has no words."
    if best is not None:
        return f"Nothing is relevant enough: the best score was {best:.2f}, and min_score is {floor:.2f}."
    names = ("session_id", "speaker", "since", "until", "where", "exclude", "as_of")
    if filters := [name for name in names if getattr(options, name)]:
        return f"Nothing in scope {options.scope!r} passes the filters: {', '.join(filters)}."
    return f"The namespace holds nothing to match in scope {options.scope!r}."


def main_link(c: Candidates, i: int) -> tuple[Link, int] | None:
    """The link that brought a row, with its seed's row, if the seed matches clearly better than it does."""
    row = c.rows[i]
    links = [(link, c.index[row.namespace, link.seed]) for link in sorted(row.links, key=repr, reverse=True)]
    # Of equally good links the first wins, and NEXT sorts before the ways through a hub.
    best = max(links, key=lambda pair: c.match[pair[1]] / pair[0].fan_out ** 0.5, default=None)
    return best if best and (not row.from_index or c.match[best[1]] > 2 * c.match[i]) else None


def path_to(
    c: Candidates, i: int, texts: Mapping[tuple[str, str], str], *, further: bool = True
) -> tuple[Hop, ...]:
    """The index that found a row, or that found its seed and then the way from there."""

    def hop(j: int, via: str | None = None) -> Hop:
        row = c.rows[j]
        index = "keyword" if not row.from_vector_index or c.keyword[j] >= c.vector[j] else "vector"
        text = texts.get((row.namespace, row.id), "")[:_HOP_CHARACTERS]
        return Hop(via=via or index, id=row.id, kind=row.kind, text=text)

    if not (found := main_link(c, i)):
        return (hop(i),)
    link, seed = found
    via = link.relationship
    first = "SUMMARIZES" if c.rows[seed].kind == "summary" and via == "HAS_MESSAGE" else via
    kind: Literal["entity", "session"] = "entity" if via == "MENTIONS" else "session"
    hub = [Hop(via=first, id=link.hub_id, kind=kind, text=link.hub_name or "")] if link.hub_id else []
    start = (
        path_to(c, seed, texts, further=False) if further and not c.rows[seed].from_index else (hop(seed),)
    )
    return (*start, *hub, hop(i, via))
