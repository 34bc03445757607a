"""The plan for a question: which slices of the store are searched, and how what they give is matched."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from kgmem.recall.meaning import Meaning
from kgmem.recall.question import TOLD_WITHIN, Question
from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import is_quotation, is_said
from kgmem.recall.rank.matching import Match, match_sessions, match_topic, match_who_or_when
from kgmem.recall.rank.rows import rows_of
from kgmem.recall.request import Request
from kgmem.store.search import Passage, Selection
from kgmem.store.slices import Slice
from kgmem.text.dates import Period

MESSAGES_PER_INDEX = 60
KNOWLEDGE_PER_INDEX = 15
FOCUS_PER_INDEX = 15
MAX_FOCUSED_SPEAKERS = 3
SESSION_TURNS = 300


def plan_for(request: Request, question: Question) -> "Plan":
    if question.is_only_about_sessions and request.scope != "knowledge":
        return SessionPlan(request, question)
    if question.is_only_who_or_when:
        return WhoOrWhenPlan(request, question)
    return Plan(request, question)


@dataclass(frozen=True)
class Plan:
    """For a question about a topic. Who and when only raise what matches it."""

    request: Request
    question: Question

    def wide_search(self, namespace: str, shared: Sequence[str], moment: datetime, widen: int) -> Selection:
        """`moment` is when facts must hold, and `widen` multiplies how many passages each index may find."""
        request = self.request
        said = Slice(
            namespaces=(namespace,),
            kinds=("message", "summary"),
            limit=self._depth(MESSAGES_PER_INDEX) * widen,
            moment=request.as_of,
            session_id=request.session_id,
            speaker=request.speaker,
            since=request.since,
            until=request.until,
            where=request.where,
        )
        sessions = [said, *self._focuses(said)]
        known = replace(said, namespaces=(namespace, *shared), limit=self._depth(KNOWLEDGE_PER_INDEX) * widen)
        facts = replace(known, namespaces=(namespace,), kinds=("fact",), moment=moment)
        # A document's date is when it was written, and does not end: one dated ahead is still found.
        documents = replace(known, kinds=("document",))
        tests_messages = request.session_id or request.speaker or request.where
        if request.scope == "session":
            # No fact can win, but each is a further key to its messages.
            return Selection(searched=sessions if tests_messages else [*sessions, facts], admitted=[said])
        if tests_messages:
            # A fact has no session, speaker or metadata, so these filters test the messages behind it.
            facts = replace(facts, session_id=None, speaker=None, where={})
            if not (request.session_id or request.speaker):
                sessions.append(documents)
            return Selection(searched=sessions, admitted=[said, facts, documents], facts_by_source=True)
        knowledge = [facts, documents]
        # A statement quotes a message, and a shared namespace's messages are private.
        others = [replace(facts, namespaces=tuple(shared), statements=False)] if shared else []
        if request.scope == "knowledge":
            return Selection(searched=knowledge, admitted=[*knowledge, *others])
        return Selection(searched=[*sessions, *knowledge], admitted=[said, *knowledge, *others])

    def further_searches(self, wide: Selection, found: Sequence[Passage]) -> Iterator[Selection]:
        """Those that need other tests in the vector index than the wide one.

        They are for shared facts, and for each named speaker whom other people crowded out.
        """
        for part in wide.admitted:
            if not part.statements:
                yield replace(wide, searched=[part])
        said = wide.searched[0]
        if "message" not in said.kinds or said.speaker or not any(passage.at_cut for passage in found):
            return
        for speaker in self.question.whole_names[:MAX_FOCUSED_SPEAKERS]:
            if self._is_crowded_out(speaker, found):
                own = replace(said, speaker=speaker, limit=max(said.limit // 2, FOCUS_PER_INDEX))
                yield replace(wide, searched=[own, *self._focuses(own)])

    def candidates(self, passages: Sequence[Passage], meaning: Meaning | None) -> Candidates:
        rows = rows_of(passages)
        eligible = np.array([row.id not in self.request.exclude for row in rows], dtype=bool)
        # An "Understood." would win by its neighbours' words, and has nothing to tell.
        eligible &= ~np.array([row.features.only_acknowledges for row in rows], dtype=bool)
        if self.request.scope != "all":
            eligible &= is_said(rows) == (self.request.scope == "session")
        else:
            eligible &= ~is_quotation(rows)
        return Candidates(self.question, rows, self._match(rows, meaning), eligible)

    def _match(self, rows: Sequence[Passage], meaning: Meaning | None) -> Match:
        return match_topic(self.question, rows, meaning)

    def _is_crowded_out(self, speaker: str, found: Sequence[Passage]) -> bool:
        heard = 0
        for passage in found:
            if passage.from_index and passage.kind == "message":
                heard += speaker == (passage.speaker or passage.role)
        return heard < FOCUS_PER_INDEX

    def _focuses(self, said: Slice) -> Iterator[Slice]:
        """Narrower searches. In a large namespace, a boost is no use to what the wide one left out."""
        focus = replace(said, limit=FOCUS_PER_INDEX)
        for mention in self.question.periods:
            yield from _within(focus, _when_told(mention.period))
        for session_id in (self.question.current_session, *self.question.asked_sessions):
            if session_id and not said.session_id:
                yield replace(focus, session_id=session_id)

    def _depth(self, usual: int) -> int:
        return max(usual, 3 * self.request.limit // 2) + len(self.request.exclude)


class WhoOrWhenPlan(Plan):
    """For a question with no topic, such as "What did Ana say yesterday?".

    What the wide search finds by its words is an accident, so the speaker and the period are always
    searched in full.
    """

    def _match(self, rows: Sequence[Passage], meaning: Meaning | None) -> Match:
        return match_who_or_when(self.question, rows)

    def _is_crowded_out(self, speaker: str, found: Sequence[Passage]) -> bool:
        return True

    def _focuses(self, said: Slice) -> Iterator[Slice]:
        yield from super()._focuses(said)
        for mention in self.question.periods:
            yield from _within(said, mention.period)


class SessionPlan(Plan):
    """For a question about a session as a whole. Its content is read, and no index is asked."""

    def narrowed(self, said: Slice) -> Slice:
        """What may be read: nothing after the question's own time, or outside the periods that it names."""
        periods = [mention.period for mention in self.question.periods]
        starts, ends = [said.since], [said.until]
        if periods and self.question.is_only_about_sessions:
            starts.append(min(period.start for period in periods))
            ends.append(max(period.end for period in periods))
        return replace(
            said,
            limit=max(SESSION_TURNS, said.limit),
            since=max(filter(None, starts), default=None),
            until=min(filter(None, ends), default=None),
            moment=said.moment or self.request.now,
        )

    def candidates(self, passages: Sequence[Passage], meaning: Meaning | None) -> Candidates:
        found = super().candidates(passages, meaning)
        return replace(found, eligible=found.eligible & (found.match.telling > 0))

    def _match(self, rows: Sequence[Passage], meaning: Meaning | None) -> Match:
        return match_sessions(self.question, rows)


def _when_told(period: Period) -> Period:
    """When something that happened in `period` would be spoken of."""
    room = datetime.max.replace(tzinfo=period.end.tzinfo) - period.end - timedelta(days=1)
    return Period(period.start, period.end + min(TOLD_WITHIN, room))


def _within(part: Slice, period: Period) -> Iterator[Slice]:
    """The slice narrowed to the period, unless nothing is left of it."""
    since = max(period.start, part.since or period.start)
    until = min(period.end, part.until or period.end)
    if since < until and since.year > 1:
        yield replace(part, since=since, until=until)
