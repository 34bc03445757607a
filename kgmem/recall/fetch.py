"""The winners as hits, each marked if what it says no longer holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from kgmem.records import Hit
from kgmem.store.search import Search, Selection, Successor, Winner


@dataclass(frozen=True, slots=True)
class Fetched:
    hit: Hit  # not yet scored
    successor: Hit | None = None  # the belief that outdates it, if the scope and the filters admit that


def fetch(
    search: Search,
    selection: Selection,
    namespace: str,
    chosen: Sequence[tuple[str, str, int | None]],
    moment: datetime,
) -> dict[tuple[str, str], Fetched]:
    """Each chosen (namespace, id, chunk) that still exists, by its namespace and id."""
    winners = search.winners(chosen, moment)
    lapsed: set[str] = set()
    for winner in winners:
        lapsed.update(winner.lapsed)
    successors = search.successors(selection, namespace, sorted(lapsed), moment)
    return {(winner.hit.namespace, winner.hit.id): _marked(winner, successors) for winner in winners}


def with_successors(hits: Sequence[Hit], successors: Mapping[str, Hit]) -> list[Hit]:
    """Put each successor directly above the best message that it outdates, at the better of their places."""
    facts, outdated = dict(successors), {}
    for hit in reversed(hits):
        if hit.kind == "fact" and hit.id in facts:
            facts[hit.id] = hit  # it won a place itself, and has signals of its own
        if hit.outdated_by in facts:
            outdated[hit.outdated_by] = hit
    ordered: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        fact_id = hit.id if hit.kind == "fact" else hit.outdated_by
        together = [hit]
        if fact_id and fact_id in outdated:
            together = [facts[fact_id], outdated[fact_id], hit]
        for each in together:
            ordered.setdefault((each.namespace, each.id), replace(each, score=hit.score))
    return list(ordered.values())


def _marked(winner: Winner, successors: Mapping[str, Sequence[Successor]]) -> Fetched:
    hit = winner.hit
    stale = [id for id in winner.lapsed if not _still_stands(hit, successors[id])]
    for id in stale:
        if successors[id]:
            first = successors[id][0]
            return Fetched(replace(hit, outdated_by=first.hit.id), first.hit if first.admitted else None)
    if stale:
        return Fetched(replace(hit, outdated_by=stale[0]))
    return Fetched(hit)


def _still_stands(message: Hit, successors: Sequence[Successor]) -> bool:
    """A claim stands if its value holds again, or if the same message also gave what holds now."""
    return any(successor.same_value or message.id in successor.sources for successor in successors)
