"""The account of a recall: its stages, what raised each hit, and the way to it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from kgmem.recall.fetch import Fetched
from kgmem.recall.rank import Candidates, Ranked, Ranking
from kgmem.recall.rank.signals import SIGNALS, Group
from kgmem.recall.request import Request
from kgmem.recall.result import Explanation
from kgmem.records import Hit, Hop
from kgmem.store.search import Link

# Stands in a hit's signals where it owes its place to the message that it outdates. It has no weight.
REPLACES = "replaces"

_HOP_CHARACTERS = 200
_STEPS_BACK = 2  # as far as the graph is followed
_FILTERS = ("session_id", "speaker", "since", "until", "where", "exclude", "as_of")


class Trace:
    """What a recall notes as it goes. Every recall keeps one, so that an explained run is the real one."""

    def __init__(self) -> None:
        self.milliseconds: dict[str, float] = {}
        self.notes: list[str] = []
        self._since = time.perf_counter()

    def finished(self, stage: str) -> None:
        start, self._since = self._since, time.perf_counter()
        self.milliseconds[stage] = round(1000 * (self._since - start), 2)


def account(
    request: Request, trace: Trace, c: Candidates, ranking: Ranking, ranked: Ranked, hits: Sequence[Hit]
) -> Explanation:
    counts = {"vector": 0, "keyword": 0, "graph": 0}
    for row in c.rows:
        counts["vector"] += row.from_vector_index
        counts["keyword"] += row.keyword > 0
        counts["graph"] += bool(row.links)
    counts |= {"ranked": int(c.eligible.sum()), "above_floor": int(ranked.passing.sum()), "hits": len(hits)}
    return Explanation(
        terms=tuple(c.question.terms),
        speakers=tuple(c.question.speakers),
        periods=tuple((mention.period.start, mention.period.end) for mention in c.question.periods),
        intents=tuple(sorted(c.question.intents)),
        rewordings=request.rewordings,
        candidates=counts,
        milliseconds=trace.milliseconds,
        notes=tuple(trace.notes),
        why_empty=None if hits else _why_empty(request, c, ranking, ranked),
    )


def _why_empty(request: Request, c: Candidates, ranking: Ranking, ranked: Ranked) -> str:
    if not request.limit:
        return "limit is 0."
    if c.eligible.any():
        best, floor = ranked.scores[c.eligible].max(), ranking.min_score
        return f"Nothing is relevant enough: the best score was {best:.2f}, and min_score is {floor:.2f}."
    if c.question.is_only_about_sessions and request.scope != "knowledge":
        return "No session fits the question and the filters, or none that holds more than small talk."
    if not any(map(str.isalnum, request.query)):
        return "The query has no words."
    if filters := [name for name in _FILTERS if getattr(request, name)]:
        return f"Nothing in scope {request.scope!r} passes the filters: {', '.join(filters)}."
    return f"The namespace holds nothing to match in scope {request.scope!r}."


# What raised a hit


@dataclass
class GroupShare:
    """The part that one group of signals had in a hit."""

    group: Group
    share: float = 0.0
    signals: list[tuple[str, str, float]] = field(default_factory=list)  # each name, label and share


def shares_of(hit: Hit, ranking: Ranking) -> dict[str, float]:
    """Each signal's part in what raised a hit, the largest first. They add up to 1."""
    parts = {}
    for name, value in hit.signals.items():
        if (part := ranking.weights[name] * value) > 0:
            parts[name] = part
    total = sum(parts.values())
    return {name: parts[name] / total for name in sorted(parts, key=lambda name: -parts[name])}


def lowered_by(hit: Hit, ranking: Ranking) -> dict[str, float]:
    """What each signal took from a hit, as a part of all that raised it, the largest first."""
    raised, taken = 0.0, {}
    for name, value in hit.signals.items():
        part = ranking.weights.get(name, 0) * value
        if part < 0:
            taken[name] = -part
        else:
            raised += part
    return {name: taken[name] / (raised or 1) for name in sorted(taken, key=lambda name: -taken[name])}


def shares_by_group(hit: Hit) -> list[GroupShare]:
    """An explained hit's shares as they are shown, the largest group first."""
    groups: dict[Group, GroupShare] = {}
    for name, share in hit.shares.items():
        if name == REPLACES:
            group, label = Group.GRAPH, "It holds in place of what a matching message said"
        else:
            group, label = SIGNALS[name].group, SIGNALS[name].label
        own = groups.setdefault(group, GroupShare(group))
        own.share += share
        own.signals.append((name, label, share))
    return sorted(groups.values(), key=lambda each: -each.share)


def brought_by(message: Hit, fact: Hit) -> Hit:
    """The belief that outdates or updates a message, as a hit. It is explained if the message is."""
    fact = replace(fact, signals={REPLACES: 1.0})
    if not message.path:
        return fact
    via = "UPDATES" if message.updated_by == fact.id and message.outdated_by != fact.id else "SUPERSEDES"
    last = Hop(via=via, id=fact.id, kind="fact", text=fact.text)
    return replace(fact, shares={REPLACES: 1.0}, path=(*message.path, last))


# The way to a hit


def with_rows_on_the_way(c: Candidates, rows: set[int]) -> set[int]:
    """These rows, and those whose texts their paths show."""
    wanted = set(rows)
    for _ in range(_STEPS_BACK):
        for i in list(wanted):
            if link := _main_link(c, i):
                wanted.add(_seed(c, i, link))
    return wanted


def path_to(
    c: Candidates, i: int, fetched: Mapping[tuple[str, str], Fetched], steps: int = _STEPS_BACK
) -> tuple[Hop, ...]:
    """The index that found a row, or that found its seed and then the way from there."""
    if not steps or not (link := _main_link(c, i)):
        return (_hop(c, i, _index_of(c, i), fetched),)
    seed = _seed(c, i, link)
    path = list(path_to(c, seed, fetched, 0 if c.rows[seed].from_index else steps - 1))
    if link.hub_id:
        via = link.relationship
        kind: Literal["entity", "session"] = "entity" if via == "MENTIONS" else "session"
        if via == "HAS_MESSAGE" and c.rows[seed].kind == "summary":
            via = "SUMMARIZES"
        path.append(Hop(via=via, id=link.hub_id, kind=kind, text=link.hub_name or ""))
    return (*path, _hop(c, i, link.relationship, fetched))


def _main_link(c: Candidates, i: int) -> Link | None:
    """The link that brought a row, unless an index found it and the seed does not match clearly better."""
    row, match = c.rows[i], c.match.overall
    # Of equally good links the first wins, and NEXT sorts before the ways through a hub.
    links = sorted(row.links, key=repr, reverse=True)
    best = max(links, key=lambda link: match[_seed(c, i, link)] / link.fan_out**0.5, default=None)
    if best and (not row.from_index or match[_seed(c, i, best)] > 2 * match[i]):
        return best
    return None


def _seed(c: Candidates, i: int, link: Link) -> int:
    return c.index[c.rows[i].namespace, link.seed]


def _index_of(c: Candidates, i: int) -> str:
    if c.question.is_only_about_sessions and c.is_said[i]:
        return "HAS_MESSAGE" if c.is_message[i] else "SUMMARIZES"
    if c.rows[i].from_vector_index and c.match.vector[i] > c.match.keyword[i]:
        return "vector"
    return "keyword"


def _hop(c: Candidates, i: int, via: str, fetched: Mapping[tuple[str, str], Fetched]) -> Hop:
    row, text = c.rows[i], ""
    if found := fetched.get(row.key):
        text = found.hit.passage or found.hit.text
    return Hop(via=via, id=row.id, kind=row.kind, text=text[:_HOP_CHARACTERS])
