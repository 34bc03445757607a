"""`forget`: erasing, in batches that each leave the graph whole, so that it can be repeated after a crash."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from kgmem.beliefs import ledger
from kgmem.beliefs.assertions import period_of
from kgmem.beliefs.events import Event, events_under, exclusivity, timeline_of
from kgmem.beliefs.timeline import Period, derive
from kgmem.errors import ConflictError, InvalidInputError, NotFoundError
from kgmem.lifecycle.selection import SELECTORS, ToForget
from kgmem.lifecycle.timelines import whole_timelines
from kgmem.protocols import Progress
from kgmem.records import Message
from kgmem.reports import Forgotten
from kgmem.store import archive, forgetting, health, namespaces
from kgmem.store.batches import batches
from kgmem.store.forgetting import Dependant
from kgmem.store.graph import Graph
from kgmem.store.keys import tombstone
from kgmem.store.transaction import Transaction
from kgmem.write import tombstones
from kgmem.writer import Writer

ITEMS_A_BATCH = 2_000
FORGOTTEN_REASON = "The reason was forgotten."


def forget(
    writer: Writer, dry_run: bool, progress: Progress, *, keep_facts: bool = False, **selectors: object
) -> Forgotten:
    given = [name for name in selectors if selectors[name] is not None]
    if len(given) != 1 or selectors["everything"] not in (None, True):
        raise InvalidInputError(f"forget takes exactly one of {', '.join(selectors)}=True.")
    [name] = given
    if not isinstance(keep_facts, bool) or (keep_facts and name != "before"):
        raise InvalidInputError("keep_facts must be True or False, and goes only with before.")
    if name == "everything":
        if dry_run:
            return Forgotten(**asdict(health.counts(writer.graph)))
        return _forget_everything(writer, progress)

    # Before selecting: what a restore has yet to bring would seem never to have been there.
    writer.refuse_if_restoring(namespaces.state_of(writer.graph))
    selection = SELECTORS[name](writer.graph, selectors[name])
    kept: set[str] = set()
    if keep_facts:
        kept = _spare_what_holds(writer.graph, selection)
    if dry_run:
        return counted(predicted(writer.graph, selection, kept))
    return _report(_erase(writer, selection, kept, progress))


def _forget_everything(writer: Writer, progress: Progress) -> Forgotten:
    def mark(tx: Transaction) -> Forgotten:
        namespaces.change_state(tx, namespaces.State(tx.state.epoch, unfinished="forget"))
        return Forgotten(**asdict(health.counts(tx)))

    done = 0

    def advance(nodes: int) -> None:
        nonlocal done
        done += nodes
        progress("Forgetting", done, None)

    if namespaces.state_of(writer.graph).unfinished == "forget":
        forgotten = Forgotten(**asdict(health.counts(writer.graph)))
        writer.finish_forgetting(advance)
        # Another client may have finished first, and written since.
        if archive.has_items(writer.graph):
            return _forget_everything(writer, progress)
    else:
        # From this commit on nothing can save what is there: any write first finishes the work.
        forgotten = replace(writer, during_restore=True).commit(mark)[0]
        advance(0)
        writer.finish_forgetting(advance)
    with suppress(ConflictError):  # a restore has begun since
        writer.commit(namespaces.delete_if_unused)
    return forgotten


def _spare_what_holds(graph: Graph, selection: ToForget) -> set[str]:
    """Select the items' events apart from them, and give the ids of those that are to stay."""
    for ids in _pages(selection.items):
        selection.events += ledger.stated_in(graph, ids)
    selected = _ids(selection.events)
    facts, kept, now = set(selection.facts), set(), datetime.now(UTC)
    events = events_under(graph, [""])
    for period in derive(events, exclusivity(graph, _keys(events))):
        assertions = _ids(period.assertions)
        holds = not period.retraction and (period.end is None or period.end > now)
        if holds:
            facts.discard(period.id)
            kept |= assertions
        # A fact that stays must not reopen for the loss of its ending.
        if period.ending and (holds or not (assertions <= selected or period.id in facts)):
            kept.add(period.ending.id)
    selection.facts = list(facts)
    return kept


def _erase(writer: Writer, selection: ToForget, kept: set[str], progress: Progress) -> Counter[str]:
    deleted: Counter[str] = Counter()
    for events in whole_timelines(writer.graph, selection.events):
        deleted += writer.commit(partial(_erase_events, events=events, kept=kept))[1].deleted
    # Once is enough, and a long session has one for each turn.
    marks = selection.tombstones
    for ids in _pages(selection.facts):
        deleted += writer.commit(partial(_erase_facts, ids=ids, marks=marks))[1].deleted
        marks = []
    done, total = 0, len(set(selection.items))
    for page in _pages(selection.items):
        for ids in batches(archive.sizes(writer.graph, page), ITEMS_A_BATCH):
            deleted += writer.commit(partial(_erase_items, ids=ids, marks=marks))[1].deleted
            marks, done = [], done + len(ids)
            progress("Forgetting", done, total)
    # Last, so that a run which resumes this one still knows the merged names.
    if selection.has_wording:
        writer.commit(partial(_erase_wording, selection=selection))
    return deleted


def _erase_wording(tx: Transaction, selection: ToForget) -> None:
    forgetting.add_tombstones(tx, selection.tombstones)
    forgetting.remove_titles(tx, selection.titles)
    aliases = dict(tx.settings.aliases or {})
    for alias in selection.aliases:
        aliases.pop(alias, None)
    if selection.aliases:
        namespaces.change_settings(tx, namespaces.Settings(aliases=aliases))
    ledger.record(tx, [replace(event, reason=FORGOTTEN_REASON) for event in _current(tx, selection.reasons)])


def _erase_events(tx: Transaction, events: Sequence[Event], kept: set[str]) -> None:
    staying, going = [], []
    for event in _current(tx, events):
        if event.id not in kept:
            going.append(event)
        elif event.source:
            # It loses its place in its session, which decided among things said at one time.
            said_at = event.said_at + timedelta(microseconds=1)
            staying.append(replace(event, source=None, session_id="", said_at=said_at))
    # In this order, since erasing may hand a fact's id on to an event that stays.
    ledger.record(tx, staying)
    ledger.erase(tx, going)


def _current(tx: Transaction, events: Sequence[Event]) -> list[Event]:
    """Events that were read without the lock, as they are under it."""
    wanted = _ids(events)
    return [event for event in events_under(tx, _keys(events)) if event.id in wanted]


def _erase_facts(tx: Transaction, ids: Sequence[str], marks: Sequence[str]) -> None:
    events: list[Event] = []
    for id in ids:
        with suppress(NotFoundError):
            period = period_of(tx, id)
            events += [*period.assertions, *filter(None, (period.ending, period.retraction))]
    all_marks, session_ids = set(marks), set()
    for event in events:
        all_marks.add(tombstone("event", event.id))
        if event.source:
            session_ids.add(event.session_id)
    forgetting.add_tombstones(tx, all_marks)
    tx.delete_summaries(session_ids)
    ledger.erase(tx, events)


def _erase_items(tx: Transaction, ids: Sequence[str], marks: Sequence[str]) -> None:
    all_marks = set(marks)
    losses: Counter[str] = Counter()
    predecessors = set()
    for stored in forgetting.doomed(tx, ids):
        if stored.previous:
            predecessors.add(stored.previous)
        # The bare id only tells a second forget from a mistyped one.
        all_marks.add(tombstone("item", stored.item.id))
        if isinstance(stored.item, Message):
            all_marks.update(tombstones.of_message(stored.item, stored.source))
            losses[stored.item.session_id] += 1
        else:
            all_marks.add(tombstones.of_document(stored.item))
    forgetting.add_tombstones(tx, all_marks)
    ledger.erase(tx, ledger.stated_in(tx, ids))
    tx.delete(ids)
    forgetting.repair_sessions(tx, predecessors.difference(ids), losses)
    tx.delete_summaries(losses)
    tx.delete_empty_sessions(losses)


def predicted(graph: Graph, selection: ToForget, kept: set[str]) -> list[Dependant]:
    """What would go: whatever would lose every one of its supports."""
    lost: Counter[Dependant] = Counter()
    going = list(selection.events)
    for ids in _pages(selection.items):
        lost.update(forgetting.dependants(graph, ids))
        going += ledger.stated_in(graph, ids)
    going_ids = _ids(going) - kept
    facts = set(selection.facts)
    for period in _periods_around(graph, going):
        if _ids(period.assertions) <= going_ids:
            facts.add(period.id)
    for ids in _pages(list(facts)):
        lost.update(forgetting.dependants(graph, ids))
    return [dependant for dependant, count in lost.items() if count >= dependant.supports]


def counted(going: Iterable[Dependant]) -> Forgotten:
    return _report(Counter(dependant.kind for dependant in going))


def _periods_around(graph: Graph, events: Sequence[Event]) -> list[Period]:
    keys = _keys(events)
    exclusive = exclusivity(graph, keys)
    return derive(events_under(graph, {timeline_of(key, exclusive) for key in keys}), exclusive)


def _ids(events: Iterable[Event]) -> set[str]:
    return {event.id for event in events}


def _keys(events: Iterable[Event]) -> set[str]:
    return {event.key for event in events}


def _pages(ids: Sequence[str]) -> Iterator[list[str]]:
    distinct = list(dict.fromkeys(ids))
    for start in range(0, len(distinct), ITEMS_A_BATCH):
        yield distinct[start : start + ITEMS_A_BATCH]


def _report(by_kind: Counter[str]) -> Forgotten:
    return Forgotten(
        messages=by_kind["message"],
        sessions=by_kind["session"],
        documents=by_kind["document"],
        summaries=by_kind["summary"],
        facts=by_kind["fact"],
        entities=by_kind["entity"],
    )
