"""`forget`: erasing, in batches that each leave the graph whole, so that it can be repeated after a crash."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kgmem.beliefs import ledger
from kgmem.beliefs.assertions import period_of
from kgmem.beliefs.events import Event
from kgmem.errors import InvalidInputError, NotFoundError
from kgmem.protocols import Progress
from kgmem.records import Document, Message
from kgmem.reports import Forgotten
from kgmem.store import sessions
from kgmem.store.graph import Graph, Row
from kgmem.store.items import lookup
from kgmem.store.keys import entity_id, tombstone, utc
from kgmem.store.rows import to_item
from kgmem.store.transaction import Transaction
from kgmem.text.english import is_common
from kgmem.text.entities import fold
from kgmem.validation import MAX_VALUE_CHARACTERS, as_name, as_time
from kgmem.write import tombstones
from kgmem.writer import Writer

ITEMS_A_BATCH = 2_000
NODES_A_BATCH = 5_000

# Items go first, and with them whatever makes them findable; the tombstones last.
_LABELS = ("KgmemItem", "KgmemEvent", "KgmemEntity", "KgmemSession", "KgmemPredicate", "KgmemTombstone")


@dataclass
class Selection:
    items: list[str] = field(default_factory=list)  # messages and documents
    facts: list[str] = field(default_factory=list)
    graves: list[str] = field(default_factory=list)  # tombstones beside the items' own
    titles: list[str] = field(default_factory=list)  # sessions that lose their title


def forget(
    writer: Writer, dry_run: bool, progress: Progress, *, keep_facts: bool = False, **selectors: Any
) -> Forgotten:
    if keep_facts:
        raise InvalidInputError("keep_facts is not available.")
    given = [(name, value) for name, value in selectors.items() if value is not None]
    if len(given) != 1 or selectors["everything"] not in (None, True):
        raise InvalidInputError(f"forget takes exactly one of {', '.join(selectors)}=True.")
    [(name, value)] = given
    if name == "everything":
        return _counts(Counter(writer.graph("health.counts")[0]) if dry_run else _wipe(writer, progress))

    selection = _SELECTORS[name](writer.graph, value)
    if dry_run:
        return _counts(_foresee(writer.graph, selection))
    if selection.titles:
        writer.commit(lambda tx: tx("forgetting.untitle", ids=selection.titles))
    deleted: Counter[str] = Counter()
    steps = [partial(_erase_facts, ids=ids, graves=selection.graves) for ids in _batches(selection.facts)]
    steps += [partial(_erase_items, ids=ids, graves=selection.graves) for ids in _batches(selection.items)]
    for step in steps:
        deleted.update({kind.title(): n for kind, n in writer.commit(step)[1].deleted.items()})
        progress("Forgetting", deleted["Message"] + deleted["Document"], len(set(selection.items)))
    return _counts(deleted)


def _item(kind: str, graph: Graph, id: object) -> Selection:
    id = as_name(id, f"{kind}_id")
    found = lookup(graph, [id], [tombstone("item", id)])
    if not found.tombstones and not any(holder.kind == kind for holder in found.holders.values()):
        raise _missing(graph, kind, id)
    return Selection(items=list(found.holders))


def _session(graph: Graph, id: object) -> Selection:
    id = as_name(id, "session_id")
    turns = sessions.turns(graph, [id]).get(id, [])
    facts = graph.column("forgetting.withdrawn_facts", session_id=id, before=None)
    selection = Selection([turn.id for turn in turns], facts, tombstones.of_session(id, turns))
    return _or_missing(graph, selection, "session", id)


def _fact(graph: Graph, id: object) -> Selection:
    id = as_name(id, "fact_id")
    facts = [row["id"] for row in graph.column("beliefs.fact", id=id)]
    return _or_missing(graph, Selection(facts=facts, graves=[tombstone("event", id)]), "fact", id)


def _entity(graph: Graph, name: object) -> Selection:
    name = as_name(name, "entity", MAX_VALUE_CHARACTERS).strip()
    selection = Selection(graves=[tombstone("entity", fold(name))])
    spellings = {name}
    for row in graph("forgetting.entity", ids=[entity_id(fold(name)), name]):
        selection.items, selection.facts = row["items"], row["facts"]
        spellings = {*row["spellings"], *([name] if name != row["id"] else [])}
    # Recognition can miss a name, and tool turns are never read for names, so the text is searched too.
    word = _whole_word(spellings)
    for row in graph("forgetting.containing", spellings=list(spellings)):
        if word.search(row["text"]):
            {"fact": selection.facts, "title": selection.titles}.get(row["kind"], selection.items).append(
                row["id"]
            )
    return _or_missing(graph, selection, "entity", name)


def _whole_word(spellings: Iterable[str]) -> re.Pattern[str]:
    """Any case will do, unless the name is also a word: "Will" must not take every "will" with it."""
    forms = "|".join(re.escape(s) if is_common(s) else f"(?i:{re.escape(s)})" for s in spellings)
    letter = r"[^\W\u2e80-\U0010ffff]"  # Chinese and Japanese put no space between words
    return re.compile(f"(?<!{letter})(?:{forms})(?!{letter})")


def _before(graph: Graph, time: object) -> Selection:
    before = utc(as_time(time, "before"))
    return Selection(
        items=graph.column("forgetting.items_before", before=before),
        facts=graph.column("forgetting.withdrawn_facts", session_id=None, before=before)
        + graph.column("forgetting.facts_before", before=before),
    )


_SELECTORS: dict[str, Callable[[Graph, object], Selection]] = {
    "message_id": partial(_item, "message"),
    "document_id": partial(_item, "document"),
    "session_id": _session,
    "fact_id": _fact,
    "entity": _entity,
    "before": _before,
}


def _or_missing(graph: Graph, selection: Selection, kind: str, name: str) -> Selection:
    """Forgetting twice is no error, but a mistyped name is."""
    if selection.items or selection.facts or lookup(graph, (), selection.graves).tombstones:
        return selection
    raise _missing(graph, kind, name)


def _missing(graph: Graph, kind: str, name: str) -> NotFoundError:
    return NotFoundError(f"Namespace {graph.namespace!r} has no {kind} {name!r}; check both.")


def _erase_items(tx: Transaction, ids: Sequence[str], graves: Sequence[str]) -> None:
    rows = tx.column("forgetting.items", ids=ids)
    # The bare id only tells a second forget from a mistyped one.
    own = {tombstone("item", id) for id in ids}
    for row in rows:
        if isinstance(item := to_item(row), Message):
            own.update(tombstones.of_message(item, row["source"]))
        elif isinstance(item, Document):
            own.add(tombstones.of_document(item))
    tx("forgetting.bury", ids=[*own, *graves])
    messages = [row for row in rows if row["kind"] == "message"]
    ledger.erase(tx, ledger.stated_in(tx, ids))
    tx.delete(ids)
    losses = Counter(row["session_id"] for row in messages)
    survivors = {row["previous"] for row in messages} - {None, *ids}
    tx("forgetting.repair", ids=list(survivors), losses=[{"id": id, "count": n} for id, n in losses.items()])
    tx.delete_summaries(losses)
    tx.delete_empty_sessions(losses)


def _erase_facts(tx: Transaction, ids: Sequence[str], graves: Sequence[str]) -> None:
    events: list[Event] = []
    for id in ids:
        if tx.column("beliefs.fact", id=id):
            period = period_of(tx, id)
            events += [*period.assertions, *filter(None, (period.ending, period.retraction))]
    tx("forgetting.bury", ids=list({*graves, *(tombstone("event", event.id) for event in events)}))
    tx.delete_summaries({event.session_id for event in events if event.source})
    ledger.erase(tx, events)


def _wipe(writer: Writer, progress: Progress) -> Counter[str]:
    deleted: Counter[str] = Counter()

    def step(tx: Transaction) -> list[Row]:
        tx("namespaces.update", properties={"unfinished": "forget"})
        for label in _LABELS:
            if rows := tx(f"forgetting.wipe_{label}", limit=NODES_A_BATCH):
                return rows
        tx("forgetting.wipe_namespace")
        return []

    while rows := writer.commit(step)[0]:
        deleted.update({row["label"]: row["count"] for row in rows})
        progress("Forgetting", deleted.total(), None)
    return deleted


def _foresee(graph: Graph, selection: Selection) -> Counter[str]:
    """What would go: whatever would lose every one of its supports."""
    counts: Counter[str] = Counter()
    lost: Counter[tuple[str, str, int]] = Counter()

    def take(ids: Sequence[str]) -> None:
        for batch in _batches(ids):
            for row in graph("forgetting.supported", ids=batch):
                lost[row["label"], row["id"], row["supports"]] += row["count"]

    take(selection.items)
    facts = {
        *selection.facts,
        *(id for (label, id, supports), n in lost.items() if label == "Fact" and n == supports),
    }
    take(list(facts))
    counts.update(label for (label, _, supports), n in lost.items() if n >= supports and label != "Fact")
    counts["Fact"] = len(facts)
    return counts


def _batches(ids: Sequence[str]) -> Iterator[list[str]]:
    distinct = list(dict.fromkeys(ids))
    for start in range(0, len(distinct), ITEMS_A_BATCH):
        yield distinct[start : start + ITEMS_A_BATCH]


def _counts(by_label: Counter[str]) -> Forgotten:
    return Forgotten(
        messages=by_label["Message"],
        sessions=by_label["Session"],
        documents=by_label["Document"],
        summaries=by_label["Summary"],
        facts=by_label["Fact"],
        entities=by_label["Entity"],
    )
