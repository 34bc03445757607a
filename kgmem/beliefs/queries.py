"""Facts as of one time, as believed at another, and their history."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime

from kgmem.beliefs.claims import as_kind
from kgmem.beliefs.events import events_under, exclusivity, fold_predicate, is_statement, key_of, keys_of
from kgmem.beliefs.predicates import STATEMENT
from kgmem.beliefs.timeline import derive, facts_of
from kgmem.errors import NotFoundError
from kgmem.records import Fact, FactKind, Message, Time
from kgmem.store import beliefs
from kgmem.store.graph import Graph
from kgmem.store.keys import FAR_FUTURE, FAR_PAST
from kgmem.store.namespaces import settings_of
from kgmem.text.entities import fold
from kgmem.text.terms import terms
from kgmem.validation import MAX_VALUE_CHARACTERS, as_name, as_time


def facts(
    graph: Graph,
    subject: str | None = None,
    predicate: str | None = None,
    as_of: Time | None = None,
    known_at: Time | None = None,
    include_retracted: bool = False,
    include_ended: bool = False,
    kind: FactKind | None = None,
) -> list[Fact]:
    asked, known = as_time(as_of, "as_of"), as_time(known_at, "known_at")
    kind = as_kind(kind)
    time = asked or known or datetime.now(UTC)
    if subject is not None:
        subject = subject_named(graph, subject)
    if predicate is not None:
        predicate = as_name(predicate, "predicate")

    if known and predicate:
        found = derived_facts(graph, key_of(predicate, subject or ""), known)
    elif known:
        found = derived_facts(graph, known_at=known)
    elif include_retracted or include_ended:
        found = beliefs.facts(graph, subject, None)
    else:
        found = beliefs.facts(graph, subject, time)

    def wanted(fact: Fact) -> bool:
        if subject and fold(fact.subject) != fold(subject):
            return False
        if predicate and fold_predicate(fact.predicate) != fold_predicate(predicate):
            return False
        if kind and fact.kind != kind:
            return False
        has_begun = (fact.valid_from or FAR_PAST) <= time
        in_time = has_begun and (include_ended or not fact.valid_to or time < fact.valid_to)
        if fact.retracted_at:
            return include_retracted and (in_time or not asked)
        return in_time

    return sorted(filter(wanted, found), key=lambda f: (fold(f.subject), f.predicate, _oldest_first(f)))


def derived_facts(graph: Graph, prefix: str = "", known_at: datetime = FAR_FUTURE) -> list[Fact]:
    """The facts that follow from the events recorded by a time."""
    events = [event for event in events_under(graph, [prefix]) if event.recorded_at <= known_at]
    return facts_of(derive(events, exclusivity(graph, keys_of(events))))


def fact(graph: Graph, fact_id: str) -> Fact:
    found = beliefs.fact(graph, as_name(fact_id, "fact_id"))
    if found is None:
        raise NotFoundError(f"Namespace {graph.namespace!r} has no fact {fact_id!r}; facts() lists them.")
    return found


def history(graph: Graph, fact_id: str) -> list[Fact]:
    chain = beliefs.history(graph, fact(graph, fact_id).id)
    successors = {link.id: link.superseded_by for link in chain}

    def steps_to_the_end(id: str) -> int:
        seen = {id}
        while (id := successors.get(id) or id) not in seen:
            seen.add(id)
        return len(seen)

    # Several changes can share one instant, as in a session with a single date.
    starts = Counter(link.valid_from for link in chain)
    tied = {}
    for link in chain:
        if starts[link.valid_from] > 1:
            tied[link.id] = steps_to_the_end(link.id)
    return sorted(chain, key=lambda f: (f.valid_from or FAR_PAST, -tied.get(f.id, 0), _oldest_first(f)))


def bearing_on(graph: Graph, messages: Sequence[Message], limit: int) -> list[Fact]:
    """Live facts for an extractor, the typed first: those that share the messages' words, then the newest."""
    said: dict[str, None] = {}
    for message in messages:
        said |= dict.fromkeys(terms(message.text))

    def relevance(fact: Fact) -> tuple[bool, int, datetime, datetime, str]:
        shared = said.keys() & terms(f"{fact.subject} {fact.predicate.replace('_', ' ')} {fact.value}")
        is_typed = not is_statement(fact.predicate)
        return is_typed, len(shared), fact.valid_from or FAR_PAST, fact.asserted_at, fact.text

    found = beliefs.candidates(graph, list(said), datetime.now(UTC), limit, crowded=key_of(STATEMENT))
    return sorted(found, key=relevance, reverse=True)[:limit]


def subject_named(graph: Graph, subject: str) -> str:
    """A caller's subject, with "I" standing for the namespace's user, under the name it was merged into."""
    subject = as_name(subject, "subject", MAX_VALUE_CHARACTERS).strip()
    settings = settings_of(graph)
    return settings.main_name(settings.user if subject == "I" else subject)


def _oldest_first(fact: Fact) -> tuple[datetime, datetime, str, str]:
    return fact.valid_from or FAR_PAST, fact.asserted_at, fact.value, fact.id
