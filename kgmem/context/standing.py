"""What is known of a person whatever they ask: their instructions, and their profile."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache

from kgmem.context import instructions
from kgmem.context.instructions import Said
from kgmem.context.profile import Line, ranked
from kgmem.extract.statements.covering import repeats
from kgmem.records import Fact
from kgmem.store import profile
from kgmem.store.graph import Graph
from kgmem.store.keys import FAR_PAST
from kgmem.store.namespaces import settings_of
from kgmem.store.profile import Shelf, Shelved, Source
from kgmem.text.entities import fold

MAX_TAKINGS_BACK = 40

_log = logging.getLogger("kgmem")


@dataclass(frozen=True)
class Standing:
    subject: str
    instructions: Sequence[Fact] = ()  # the trusted ones that stand, newest first, each from when last given
    lines: Sequence[Line] = ()  # the most important first
    taken_back: frozenset[str] = field(default_factory=frozenset)  # ids of the instructions that do not stand


@dataclass(frozen=True, kw_only=True)
class Wanted:
    at: datetime
    depths: dict[Shelf, int]  # how many facts of each shelf are read
    texts: Sequence[str] = ()  # of the sources whose text `leaves_out` needs
    leaves_out: Callable[[Shelved], bool] = lambda shelved: False


def standing_of(graph: Graph, subject: str | None, wanted: Wanted) -> Standing:
    """With no subject, the user's. Only then is any instruction trusted."""
    settings = settings_of(graph)
    name = subject or settings.main_name(settings.user)
    found = profile.facts_of(graph, name, wanted.at, wanted.depths, wanted.texts)
    if not (found or subject) and (guess := _named_user(graph, settings.user_name)):
        # Enough to show their profile, but no instruction is trusted on a guess.
        return standing_of(graph, guess, wanted)

    own: dict[str, Said] = {}
    said: dict[str, Said] = {}
    for shelved in found:
        if shelved.shelf == "instruction":
            fact = shelved.fact
            said[fact.id] = _last_said(fact, shelved.sources)
            if sources := [source for source in shelved.sources if _is_users(source, fact, settings.user)]:
                own[fact.id] = said[fact.id] = _last_said(fact, sources)
    left = _requests_left(graph, said, own, settings.user)
    taken_back = {id for id in said if not left[id]}

    trusted, facts, health, undated = [], [], set(), set()
    for shelved in found:
        fact = shelved.fact
        if shelved.shelf == "health":
            health.add(fact.id)
        if _is_undated(shelved):
            undated.add(fact.id)
        if fact.id in taken_back or wanted.leaves_out(shelved):
            continue
        if fact.id in own and not subject:
            trusted.append(replace(fact, value=left[fact.id], valid_from=own[fact.id].at))
        elif fact.kind == "event" and shelved.sources:
            facts.append(replace(fact, valid_from=shelved.sources[0].at))
        else:
            facts.append(fact)
    trusted.sort(key=lambda fact: (own[fact.id], fact.id), reverse=True)
    outdated = {shelved.fact.id: _outdated_claims(shelved) for shelved in found}
    return Standing(name, trusted, ranked(facts, name, health, undated, outdated), frozenset(taken_back))


def _outdated_claims(shelved: Shelved) -> list[str]:
    """A statement never ends, so "I've been vegan for six years" outlives the diet that it repeats."""
    said = shelved.fact.value
    return sorted(text for text, value in shelved.lapsed.items() if repeats(said, value))


def _is_undated(shelved: Shelved) -> bool:
    """Whether it may hold only from when it was said. "I'm married" does not date the wedding."""
    if len(shelved.sources) < len(shelved.fact.sources):
        return True
    return any(source.at == shelved.fact.valid_from for source in shelved.sources)


def _is_users(source: Source, instruction: Fact, user: str) -> bool:
    if not source.trusted or fold(source.speaker or user) != fold(user):
        return False
    return instructions.is_own(instruction.value, source.text or "")


def _last_said(fact: Fact, sources: Sequence[Source]) -> Said:
    times = []
    for source in sources:
        offset = (source.text or "").find(fact.value)
        times.append(Said(source.at or FAR_PAST, source.position, offset, fact.value))
    return max(times, default=Said(fact.valid_from or FAR_PAST, 0, 0, fact.value))


def _requests_left(graph: Graph, said: dict[str, Said], own: dict[str, Said], user: str) -> dict[str, str]:
    """What no later turn took back of each instruction, which may be nothing.

    What is not trusted can take back only its like, or a planted text could silence the user.
    """
    by_user = [*own.values(), *_takings_back(graph, list(said.values()), user)]
    by_anyone = [*by_user, *said.values()]
    left = {}
    for id, earlier in said.items():
        kept = whole = instructions.requests_in(earlier.text)
        for later in by_user if id in own else by_anyone:
            if later > earlier and earlier.text not in later.text:
                kept = [request for request in kept if not instructions.reverses(later.text, request)]
        left[id] = earlier.text
        if kept != whole:
            left[id] = ", ".join(kept)
    return left


def _takings_back(graph: Graph, said: Sequence[Said], user: str) -> list[Said]:
    """Such as "Bullet points are fine after all", which is no instruction itself."""
    if not said:
        return []
    terms = instructions.search_terms(each.text for each in said)
    found = []
    for turn in profile.trusted_turns(graph, terms, instructions.TAKES_BACK, min(said).at, MAX_TAKINGS_BACK):
        if turn.at and fold(turn.speaker or user) == fold(user):
            for sentence in instructions.takings_back(turn.text or ""):
                found.append(Said(turn.at, turn.position, (turn.text or "").find(sentence), sentence))
    return found


def _named_user(graph: Graph, user_name: str | None) -> str | None:
    """The one person who speaks as the user, if their turns have a name and the namespace has none."""
    names = []
    for speaker, role in profile.voices(graph):
        if role != "user":
            continue
        if speaker is None or fold(speaker) == fold(user_name or ""):
            return None  # the user is known, and only has no facts yet
        names.append(speaker)
    if not names:
        return None
    _advise(graph.namespace)
    return names[0] if len(names) == 1 and not user_name else None


@lru_cache(maxsize=1024)
def _advise(namespace: str) -> None:
    _log.warning(
        "The turns in the namespace %r have names, and its user has no facts. Say who the user is with "
        "configure(user_name=...), so that their profile is shown and their instructions are followed.",
        namespace,
    )
