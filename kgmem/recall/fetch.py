"""The winners as hits, each marked if what it says no longer holds, or seems to have a newer value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from kgmem.beliefs.events import is_statement
from kgmem.records import Hit
from kgmem.store.search import Search, Selection, Successor, Winner


@dataclass(frozen=True, slots=True)
class Fetched:
    hit: Hit  # not yet scored
    # The belief that outdates or updates it, if the scope and the filters admit that.
    successor: Hit | None = None


def fetch(
    search: Search,
    selection: Selection,
    namespace: str,
    chosen: Sequence[tuple[str, str, int | None]],
    moment: datetime,
) -> dict[tuple[str, str], Fetched]:
    """Each chosen (namespace, id, chunk) that still exists, by its namespace and id."""
    winners = []
    for winner in search.winners(chosen, moment):
        # A shared namespace's chains of updates run through its private statements.
        winners.append(winner if winner.hit.namespace == namespace else winner._replace(facts=()))
    # A fact that holds is its own successor, so the same look-up gives the newer values.
    sought: set[str] = set()
    for winner in winners:
        sought.update(winner.lapsed)
        for fact in winner.facts:
            if fact.newest:
                sought.add(fact.newest)
    successors = search.successors(selection, namespace, sorted(sought), moment)

    return {(each.hit.namespace, each.hit.id): _marked(each, successors) for each in winners}


def with_successors(hits: Sequence[Hit], successors: Mapping[str, Hit]) -> list[Hit]:
    """Put each successor directly above the best hit that it replaces, at the better of their places."""
    facts, replaced = dict(successors), {}
    for hit in reversed(hits):
        if hit.kind == "fact" and hit.id in facts:
            facts[hit.id] = hit  # it won a place itself, and has signals of its own
        if hit.outdated_by in facts:
            replaced[hit.outdated_by] = hit
    ordered: dict[tuple[str, str], Hit] = {}
    for hit in hits:
        fact_id = hit.outdated_by
        if hit.kind == "fact":
            fact_id = hit.id
        together = [hit]
        if fact_id and fact_id in replaced:
            together = [facts[fact_id], replaced[fact_id], hit]
        if hit.updated_by in facts:
            together.insert(0, facts[hit.updated_by])
        for each in together:
            ordered.setdefault(
                (each.namespace, each.id), each if each is hit else replace(each, score=hit.score)
            )
    return list(ordered.values())


def _marked(winner: Winner, successors: Mapping[str, Sequence[Successor]]) -> Fetched:
    hit, facts, newer = winner.hit, winner.facts, None
    for fact in facts:
        if fact.id == hit.id and is_statement(fact.predicate):
            hit = replace(hit, speaker=fact.subject)
        if fact.newest and not hit.updated_by:
            hit = replace(hit, updated_by=fact.newest)
            newer = _admitted(successors[fact.newest])

    stale = []
    for id in winner.lapsed:
        if not _still_stands(hit, successors[id]):
            stale.append(id)
    if not stale:
        return Fetched(hit, newer)
    hit = replace(hit, outdated_claims=tuple(fact.text for fact in facts if fact.id in stale))
    for id in stale:
        if successors[id]:
            return Fetched(replace(hit, outdated_by=successors[id][0].hit.id), _admitted(successors[id]))
    return Fetched(replace(hit, outdated_by=stale[0]), newer)


def _admitted(successors: Sequence[Successor]) -> Hit | None:
    if successors and successors[0].admitted:
        return successors[0].hit
    return None


def _still_stands(message: Hit, successors: Sequence[Successor]) -> bool:
    """A claim stands if its value holds again, or if the same message also gave what holds now."""
    return any(successor.same_value or message.id in successor.sources for successor in successors)
