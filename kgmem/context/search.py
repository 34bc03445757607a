"""The recall for a turn: the one recall path, without what the prompt has already."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from kgmem.backend import Backend
from kgmem.context.turns import Turns, is_small_talk
from kgmem.recall import Ranking, Request
from kgmem.recall.gather import gather, searcher
from kgmem.recall.rank import Candidates, rank
from kgmem.recall.rank.versions import COMPARED
from kgmem.recall.run import hits_of
from kgmem.records import Hit, Metadata, Time

TOKENS_A_HIT = 30
MAX_HITS = 400
USUAL_LIMIT = 40  # up to this, a recall searches no deeper than one for ten hits
LEAST_SHARE = 0.35  # of the best score. What is further behind is seldom evidence, and only fills the prompt
# In a small memory even the weak hits score near the best. Past these, a hit needs the turn's own words.
FEW_HITS, SHARE_OF_CANDIDATES = 8, 1 / 8
_OWN_WORDS = 0.5  # coverage
_LONGEST_SMALL_TALK = 40  # characters
_SHOWN_FOR_SURE = 15  # hits


@dataclass(frozen=True)
class Reader:
    """A client's side of a recall."""

    backend: Backend
    namespace: str
    shared: Sequence[str]
    ranking: Ranking


def request_for(
    turns: Turns,
    max_tokens: int,
    *,
    session_id: str | None = None,
    now: Time | None = None,
    where: Metadata | None = None,
) -> Request:
    # The turns themselves may be stored, and take places in the indexes.
    limit = min(max(USUAL_LIMIT, _hits_to_fill(max_tokens) // 2) + len(turns) // 2, MAX_HITS)
    return Request(turns.query(), limit=limit, current_session=session_id, now=now, where=where)


class Found:
    """The ranked candidates for a turn. Their texts are fetched only once they are wanted."""

    def __init__(self, reader: Reader, request: Request, turns: Turns, max_tokens: int) -> None:
        self._reader = reader
        self._request = Request(request.query, given=request.given | {"limit": MAX_HITS})
        gathered = gather(reader.backend, reader.namespace, reader.shared, request)
        self.candidates = _without_turns(gathered.candidates, turns)
        self.ranked = rank(self.candidates, reader.ranking, _hits_to_fill(max_tokens))
        self._gathered = replace(gathered, candidates=self.candidates)

    def hits(self) -> list[Hit]:
        reader, rows, scores = self._reader, self.candidates.rows, self.ranked.scores
        worth = self._worth_showing()
        # The later value of something may match the turn weakly, and is only told by its text.
        weak = [i for i in self.ranked.winners[:COMPARED] if i not in worth and not rows[i].sources]
        winners = [i for i in self.ranked.winners if i in worth or i in weak]
        ranked, search = replace(self.ranked, winners=winners, signals={}), searcher(reader.backend)
        hits = hits_of(search, reader.namespace, self._request, self._gathered, reader.ranking, ranked)

        ids = {rows[i].id for i in worth}
        weak_scores = {rows[i].id: scores[i] for i in weak}
        ids.update(hit.id for hit in hits if hit.score > weak_scores.get(hit.id, 1))  # it was lifted
        return _without_small_talk(_with_successors(hits, ids))

    def _worth_showing(self) -> list[int]:
        """Those near the best, without a fact that only repeats one of their messages."""
        rows, scores = self.candidates.rows, self.ranked.scores
        least = LEAST_SHARE * scores.max(where=self.candidates.eligible, initial=0)
        winners = self.ranked.winners
        shown = {rows[i].id for i in winners[:_SHOWN_FOR_SURE]}
        most = _most_hits(self.candidates)
        kept: list[int] = []
        for i in winners:
            shown.add(rows[i].id)
            has_room = len(kept) < most or self.candidates.match.coverage[i] >= _OWN_WORDS
            if has_room and scores[i] >= least and shown.isdisjoint(rows[i].sources):
                kept.append(i)
        return kept


def _most_hits(c: Candidates) -> float:
    """A list, a session or a day is asked for whole."""
    question = c.question
    if "several" in question.intents or question.is_only_about_sessions or question.is_only_who_or_when:
        return MAX_HITS
    return max(FEW_HITS, SHARE_OF_CANDIDATES * int(c.eligible.sum()))


def _with_successors(hits: Sequence[Hit], ids: set[str]) -> list[Hit]:
    """The hits with these ids, and the beliefs that outdate or update them."""
    kept: set[str | None] = set(ids)
    for hit in hits:
        if hit.id in ids:
            kept.update((hit.outdated_by, hit.updated_by))
    return [hit for hit in hits if hit.id in kept]


def _without_small_talk(hits: Sequence[Hit]) -> list[Hit]:
    """A "Noted." scores by its neighbours, and tells nothing. A "yes" after a question does."""
    answers = set()
    for hit in hits:
        if hit.position is not None and "?" in hit.text:
            answers.add((hit.session_id, hit.position + 1))
    kept = list(hits[:1])
    for hit in hits[1:]:
        is_chatter = (
            hit.kind == "message" and len(hit.text) <= _LONGEST_SMALL_TALK and is_small_talk(hit.text)
        )
        if not is_chatter or (hit.session_id, hit.position) in answers:
            kept.append(hit)
    return kept


def _without_turns(c: Candidates, turns: Turns) -> Candidates:
    passed = {row.id for row in c.rows if turns.holds_passage(row)}
    eligible = c.eligible.copy()
    for i, row in enumerate(c.rows):
        if passed.issuperset(row.sources or [row.id]):
            eligible[i] = False
    return replace(c, eligible=eligible)


def _hits_to_fill(max_tokens: int) -> int:
    return min(10 + max_tokens // TOKENS_A_HIT, MAX_HITS)
