"""The profile, the lists, and one thing in full. Every reply is bounded, whatever the namespace holds."""

from collections.abc import Iterable
from itertools import chain

from kgmem import PREDICATES, Document, Entity, Fact, InvalidInputError, Memory, Message, NotFoundError
from kgmem.browser import Browser, Group
from kgmem.interfaces.web import views
from kgmem.interfaces.web.asked import (
    BeliefListing,
    ById,
    DatedListing,
    EntityListing,
    InNamespace,
    Listing,
    Passage,
    Person,
    end_of,
)
from kgmem.interfaces.web.views import Json, brief, quoted, view

TURNS = 10  # on each side of a message
SESSIONS = 12
BELIEFS = 100
CHANGES = 12  # drawn on the timeline
ROWS = 25  # of the other lists
ENTITY_ROWS = 10
EVIDENCE = 20
HISTORY = 50
PROFILE_DEPTH = 24  # facts read of each shelf
PROFILE_LINES = 12  # shown of each group, but for health and instructions
LATELY = 5
PEOPLE = 6
LEAD_IN = 1_000  # characters before a marked passage


def overview(memory: Memory, _: InNamespace) -> Json:
    status = memory.status()
    return {
        "namespace": memory.namespace,
        "namespaces": sorted({memory.namespace, *memory.namespaces()}),
        "shared": memory.shared,
        "counts": status.counts,
        "problems": status.problems,
        "llm": status.models.get("llm"),
        "sessions": view(memory.sessions(limit=SESSIONS)),
        "predicates": sorted(PREDICATES),
    }


def profile(memory: Memory, asked: Person) -> Json:
    """What is believed of a person, each line with the words that it came from, and the latest changes."""
    browser = Browser(memory)
    found = browser.profile(asked.subject, PROFILE_DEPTH)
    groups = {"instructions": list(found.instructions)}
    for group, lines in found.groups.items():
        if group is not Group.HEALTH:
            lines = lines[:PROFILE_LINES]
        groups[group.name.lower()] = [line.fact for line in lines]
    shown = list(chain.from_iterable(groups.values()))
    begun, over = browser.lately({found.subject, *(fact.subject for fact in shown)}, LATELY)
    related = browser.items([*_last_sources(shown), *filter(None, (fact.superseded_by for fact in over))])

    def line(fact: Fact) -> Json:
        source = next(filter(None, map(related.get, fact.sources[-1:])), None)
        return dict(brief(fact), source=source and brief(source) | quoted(source, fact.value))

    cards = []
    for name, facts in groups.items():
        if facts:
            cards.append({"id": name, "lines": list(map(line, facts))})
    changed = []
    for fact in over:
        changed.append(dict(brief(fact), successor=brief(related.get(fact.superseded_by or ""))))
    return {
        "subject": found.subject,
        "groups": cards,
        "others": [] if cards else browser.subjects(PEOPLE),
        "begun": brief(begun),
        "over": changed,
    }


def beliefs(memory: Memory, asked: BeliefListing) -> Json:
    """One page of all that was ever believed, the latest to begin first."""
    found = Browser(memory).facts(
        asked.window(BELIEFS),
        at=end_of(asked.on),
        only_held=asked.only_held,
        kind=asked.kind,
        changes=CHANGES,
    )
    return dict(view(found._asdict()), page=BELIEFS)


def sessions(memory: Memory, asked: DatedListing) -> Json:
    found = Browser(memory).sessions(asked.window(ROWS), end_of(asked.on))
    return {"items": brief(found.items), "total": found.total, "page": ROWS}


def documents(memory: Memory, asked: Listing) -> Json:
    found = Browser(memory).documents(asked.window(ROWS))
    return {"items": brief(found.items), "total": found.total, "page": ROWS}


def entities(memory: Memory, asked: Listing) -> Json:
    found = Browser(memory).entities(asked.window(ROWS))
    return {"items": brief(list(map(vars, found.items))), "total": found.total, "page": ROWS}


def entity_beliefs(memory: Memory, asked: EntityListing) -> Json:
    browser, entity = Browser(memory), entity_of(memory, asked.id)
    found = browser.facts(asked.window(ENTITY_ROWS), about=entity.id)
    about = {"entity": view(entity), "aliases": browser.aliases(entity.name), "held": found.held}
    return about | {"items": brief(found.facts), "total": found.total, "page": ENTITY_ROWS}


def entity_mentions(memory: Memory, asked: EntityListing) -> Json:
    browser, entity = Browser(memory), entity_of(memory, asked.id)
    found = browser.mentions(entity.id, asked.window(ENTITY_ROWS))
    names = [entity.name, *browser.aliases(entity.name)]
    items = [brief(item) | quoted(item, *names) for item in found.items]
    return {"items": items, "total": found.total, "page": ENTITY_ROWS}


def item(memory: Memory, asked: Passage) -> Json:
    """An item, with the turns round a message, or the evidence and history of a belief."""
    found = memory.get(asked.id, around=TURNS + 1)
    reply: Json = {"item": view(found)}
    if isinstance(found, Fact):
        return reply | _grounds(memory, found)
    if not isinstance(found, Entity):
        reply["excerpt"] = _excerpt(found.text, asked.start, asked.end)
    if isinstance(found, Message):
        sessions = Browser(memory).sessions_by_id([found.session_id])
        reply |= {
            "session": view(sessions.get(found.session_id)),
            "before": view(found.before[-TURNS:]),
            "after": view(found.after[:TURNS]),
            "earlier": len(found.before) > TURNS,
            "later": len(found.after) > TURNS,
        }
    return reply


def session(memory: Memory, asked: ById) -> Json:
    """A session's last turns, in the form that `item` gives a message."""
    if not (last := memory.messages(asked.id, last=1)):
        raise NotFoundError(f"Namespace {memory.namespace!r} has no session {asked.id!r}; check both.")
    return item(memory, Passage(id=last[0].id))


def text(memory: Memory, asked: Passage) -> Json:
    """A part of a long text. Places count characters, and not the UTF-16 units that a script counts."""
    found = memory.get(asked.id)
    if isinstance(found, Entity):
        raise InvalidInputError("An entity has no text.")
    end = min(asked.end, asked.start + views.MAX_CHARACTERS)
    return {"text": found.text[asked.start : end]}


def entity_of(memory: Memory, id: str) -> Entity:
    if not isinstance(found := memory.get(id), Entity):
        raise NotFoundError(f"Namespace {memory.namespace!r} has no entity {id!r}; check both.")
    return found


def _excerpt(whole: str, mark_start: int, mark_end: int) -> Json:
    """As much as a page shows at once, in three parts: before, in and after the marked passage."""
    if not mark_start <= mark_end <= len(whole):  # edited since the link was made
        mark_start = mark_end = 0
    start = 0
    if mark_end > views.MAX_CHARACTERS:
        start = max(mark_start - LEAD_IN, 0)
    end = min(start + views.MAX_CHARACTERS, len(whole))
    parts = [whole[start:mark_start], whole[mark_start : min(mark_end, end)], whole[mark_end:end]]
    return {"parts": parts, "start": start, "end": end, "length": len(whole), "step": views.MAX_CHARACTERS}


def _grounds(memory: Memory, fact: Fact) -> Json:
    found = Browser(memory).items(filter(None, [*fact.sources[-EVIDENCE:], fact.updated_by]))
    evidence = []
    for source in map(found.get, fact.sources[-EVIDENCE:]):
        if isinstance(source, Message | Document):
            evidence.append(view(source) | quoted(source, fact.value))
    return {
        "evidence": evidence,
        "sources": len(fact.sources),
        "history": view(_near(fact, memory.history(fact.id))),
        "update": view(found.get(fact.updated_by or "")),
    }


def _last_sources(facts: Iterable[Fact]) -> list[str]:
    return [fact.sources[-1] for fact in facts if fact.sources]


def _near(fact: Fact, history: list[Fact]) -> list[Fact]:
    place = next((i for i, other in enumerate(history) if other.id == fact.id), 0)
    start = max(place - HISTORY // 2, 0)
    return history[start : start + HISTORY]
