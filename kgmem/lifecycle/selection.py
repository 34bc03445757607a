"""What each of `forget`'s selectors names. Nothing here writes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial

from kgmem.beliefs import queries
from kgmem.beliefs.events import Event, events_under
from kgmem.errors import NotFoundError
from kgmem.formats import work
from kgmem.lifecycle.spellings import Spellings
from kgmem.records import Document, Message, Summary
from kgmem.store import archive, forgetting, sessions
from kgmem.store.archive import SessionHead, StoredItem
from kgmem.store.graph import Graph
from kgmem.store.items import lookup
from kgmem.store.keys import tombstone
from kgmem.store.namespaces import settings_of
from kgmem.text.entities import fold
from kgmem.validation import MAX_VALUE_CHARACTERS, as_name, as_time
from kgmem.write import tombstones


@dataclass
class ToForget:
    items: list[str] = field(default_factory=list)  # messages, documents and summaries
    facts: list[str] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)  # beside those of the items and the facts
    tombstones: list[str] = field(default_factory=list)  # beside the items' own
    titles: list[str] = field(default_factory=list)  # sessions that lose their title
    reasons: list[Event] = field(default_factory=list)  # events that lose their reason
    aliases: list[str] = field(default_factory=list)  # merged names

    @property
    def has_wording(self) -> bool:
        """Whether it erases words from something that stays."""
        return bool(self.titles or self.reasons or self.aliases)


def _item(kind: str, graph: Graph, id: object) -> ToForget:
    id = as_name(id, f"{kind}_id")
    found = lookup(graph, [id], [tombstone("item", id)])
    if id in found.holders and found.holders[id].kind == kind:
        return ToForget(items=[*_work_records_of(graph, id), id])
    if not found.tombstones:
        raise _missing(graph, kind, id)
    return ToForget()


def _work_records_of(graph: Graph, id: str) -> list[str]:
    """They repeat the words of a tool's call and of its result."""
    possible: list[str] = []
    for message in _messages(graph, [id]):
        possible += work.record_ids(message)
    return [record.id for record in _messages(graph, possible) if work.is_work(record)]


def _messages(graph: Graph, ids: list[str]) -> Iterator[Message]:
    for stored in archive.stored_items(graph, ids) if ids else ():
        if isinstance(stored, StoredItem) and isinstance(stored.item, Message):
            yield stored.item


def _session(graph: Graph, id: object) -> ToForget:
    id = as_name(id, "session_id")
    turns = sessions.turns(graph, [id]).get(id, [])
    selection = ToForget(
        items=[turn.id for turn in turns],
        facts=forgetting.withdrawn_facts(graph, id, None),
        tombstones=tombstones.of_session(id, turns),
    )
    return _or_missing(graph, selection, "session", id)


def _fact(graph: Graph, id: object) -> ToForget:
    id = as_name(id, "fact_id")
    selection = ToForget(tombstones=[tombstone("event", id)])
    try:
        selection.facts.append(queries.fact(graph, id).id)
    except NotFoundError:
        return _or_missing(graph, selection, "fact", id)
    return selection


def _entity(graph: Graph, name: object) -> ToForget:
    name = as_name(name, "entity", MAX_VALUE_CHARACTERS).strip()
    selection = ToForget(tombstones=[tombstone("entity", fold(name))])
    settings = settings_of(graph)
    names = {name, settings.main_name(name)}
    for entity in forgetting.entities(graph, settings.main_name(name)):
        selection.items += entity.items
        selection.facts += entity.facts
        names.update(entity.spellings)
        names.discard(entity.id)
    for known in list(names):
        selection.aliases += settings.aliases_of(known)
    names.update(selection.aliases)
    selection.tombstones += [tombstone("entity", fold(alias)) for alias in selection.aliases]

    # Recognition can miss a name, and tool turns are never read for names, so all text is searched too.
    spellings = Spellings(names)
    for record in archive.contents(graph):
        if isinstance(record, SessionHead):
            session = record.session
            if session.title and spellings.occur_in(session.title):
                selection.titles.append(session.id)
                selection.tombstones.append(tombstones.of_title(session.id, session.title))
        elif isinstance(record, Summary):
            if spellings.occur_in(record.text):
                selection.items.append(record.id)
        elif spellings.occur_in(_words_of(record)):
            selection.items.append(record.item.id)
    for event in events_under(graph, [""]):
        if spellings.occur_in([event.subject, event.predicate, event.value]):
            if event.fact_id:
                selection.facts.append(event.fact_id)
            else:
                selection.events.append(event)
        elif spellings.occur_in(event.reason):
            selection.reasons.append(event)
    return _or_missing(graph, selection, "entity", name)


def _words_of(stored: StoredItem) -> list[object]:
    item = stored.item
    names = [name.text for name in stored.names]
    if isinstance(item, Document):
        return [item.text, item.title, names]
    return [item.text, item.tool_calls, names]


def _before(graph: Graph, time: object) -> ToForget:
    before = as_time(time, "before")
    assert before
    selection = ToForget(items=forgetting.items_before(graph, before))
    selection.facts += forgetting.withdrawn_facts(graph, None, before)
    selection.facts += forgetting.unsourced_facts_before(graph, before)
    for event in events_under(graph, [""]):
        # What an earlier `keep_facts` kept is as old as the message that said it.
        if _is_unsourced_claim(event) and event.said_at < before:
            selection.events.append(event)
    return selection


def _is_unsourced_claim(event: Event) -> bool:
    is_stated = event.origin == "source" and not event.targets
    return event.source is None and (event.origin == "extractor" or is_stated)


SELECTORS: dict[str, Callable[[Graph, object], ToForget]] = {
    "message_id": partial(_item, "message"),
    "document_id": partial(_item, "document"),
    "session_id": _session,
    "fact_id": _fact,
    "entity": _entity,
    "before": _before,
}


def _or_missing(graph: Graph, selection: ToForget, kind: str, name: str) -> ToForget:
    """Forgetting twice is no error, but a mistyped name is."""
    if selection.items or selection.facts or selection.events or selection.has_wording:
        return selection
    if lookup(graph, (), selection.tombstones).tombstones:
        return selection
    raise _missing(graph, kind, name)


def _missing(graph: Graph, kind: str, name: str) -> NotFoundError:
    return NotFoundError(f"Namespace {graph.namespace!r} has no {kind} {name!r}; check both.")
