"""From a request's scope and filters to the slices that are searched. docs/recall.md states the rules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from kgmem.recall.question import Question
from kgmem.recall.request import Options
from kgmem.store.search import Passage, Plan
from kgmem.store.slices import Slice
from kgmem.text.dates import Period

MESSAGES_PER_INDEX = 60
KNOWLEDGE_PER_INDEX = 15
FOCUS_PER_INDEX = 15
MAX_FOCUSED_SPEAKERS = 3
TOLD_WITHIN = timedelta(days=7)  # people tell of an event in the days after it


def plan_search(
    namespace: str, shared: Sequence[str], options: Options, question: Question, moment: datetime, widen: int
) -> Plan:
    """`moment` is when facts must hold, and `widen` multiplies how many passages each index may find."""

    def depth(usual: int) -> int:
        return (max(usual, 3 * options.limit // 2) + len(options.exclude)) * widen

    said = Slice(
        namespaces=(namespace,),
        kinds=("message", "summary"),
        limit=depth(MESSAGES_PER_INDEX),
        moment=options.as_of,
        session_id=options.session_id,
        speaker=options.speaker,
        since=options.since,
        until=options.until,
        where=options.where,
    )
    known = replace(
        said,
        namespaces=(namespace, *shared),
        kinds=("fact", "document"),
        limit=depth(KNOWLEDGE_PER_INDEX),
        moment=moment,
    )
    # A fact has no session, speaker or metadata of its own, so these filters test the messages behind it.
    names_sources = bool(options.session_id or options.speaker or options.where)
    searched, admitted = [], [said]
    if options.scope != "knowledge" or names_sources:
        searched += [said, *_focuses(said, question)]
    if options.scope != "session":
        # A document's date is when it was written, and does not end: one dated ahead is still found.
        documents = replace(known, kinds=("document",), moment=options.as_of)
        facts = replace(known, kinds=("fact",))
        if names_sources:
            facts = replace(facts, namespaces=(namespace,), session_id=None, speaker=None, where={})
        else:
            searched.append(facts)
        if not (options.session_id or options.speaker):
            searched.append(documents)
        admitted += [facts, documents]
    if options.scope == "knowledge" and not names_sources:
        admitted.remove(said)
    return Plan(
        searched=searched, admitted=admitted, facts_by_source=names_sources and options.scope != "session"
    )


def plans_by_speaker(
    wide: Plan, found: Sequence[Passage], question: Question, speakers: Sequence[str]
) -> Iterator[Plan]:
    """A search of their own for each named speaker whom other people crowded out of the wide one."""
    said = wide.searched[0]
    if "message" not in said.kinds or said.speaker or not any(passage.at_cut for passage in found):
        return
    for speaker in speakers[:MAX_FOCUSED_SPEAKERS]:
        heard = sum(p.from_index and p.kind == "message" and speaker == (p.speaker or p.role) for p in found)
        if question.only_who_or_when or heard < FOCUS_PER_INDEX:
            own = replace(said, speaker=speaker, limit=max(said.limit // 2, FOCUS_PER_INDEX))
            yield replace(wide, searched=[own, *_focuses(own, question)])


def told_in(period: Period) -> Period:
    """When something that happened in `period` would be spoken of."""
    room = datetime.max.replace(tzinfo=period.end.tzinfo) - period.end - timedelta(days=1)
    return Period(period.start, period.end + min(TOLD_WITHIN, room))


def _focuses(said: Slice, question: Question) -> Iterator[Slice]:
    """Narrower searches. In a large namespace, a boost is no use to what the wide one left out."""
    focus = said.finding(FOCUS_PER_INDEX)
    periods = [(told_in(mention.period), focus) for mention in question.periods]
    if question.only_who_or_when:  # no topic chooses among the days after, so they must not take the places
        periods += [(mention.period, said) for mention in question.periods]
    for period, part in periods:
        since, until = (
            max(period.start, said.since or period.start),
            min(period.end, said.until or period.end),
        )
        if since < until and since.year > 1:
            yield replace(part, since=since, until=until)
    if question.current_session and not said.session_id:
        yield replace(focus, session_id=question.current_session)
