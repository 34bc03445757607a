"""Finds facts with rules, and no LLM. Precision comes first: in doubt, a rule says nothing."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property

from kgmem.beliefs.predicates import PREDICATES
from kgmem.beliefs.rules import nouns, people, speech, values
from kgmem.beliefs.rules.people import Subject
from kgmem.beliefs.rules.phrases import Finding, findings
from kgmem.beliefs.rules.speech import Clause
from kgmem.language import dates
from kgmem.language.entities import Pipeline, name_key
from kgmem.protocols import Claim, Excerpt, Extraction
from kgmem.records import Fact, Message

CONFIDENCE = 0.9
CONTEXT_TURNS = 4
# A long message about other people is most likely an article or a story that was pasted in.
LONGEST_GOSSIP = 1000
_KNOWN_FACTS = 200
_LEADING_TIME = re.compile(
    r"(?:(?:back |earlier )?(?:in|on|last|this|since|as of) \w+(?: \d{4})?|yesterday|today|[\w ]{1,25} ago),?(?: |$)",
    re.IGNORECASE,
)


class RuleExtractor:
    """Takes what speakers say of themselves and of the people they name.

    The pipeline tells who else is named before a "she" or a "he".
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def extract(self, excerpt: Excerpt, /) -> Extraction:
        reading = _Reading(excerpt, self._pipeline)
        turns = [*excerpt.earlier, *excerpt.messages]
        for index in range(len(excerpt.earlier), len(turns)):
            reading.read(turns[index], turns[max(0, index - CONTEXT_TURNS) : index])
        return Extraction(claims=reading.claims)


class _Reading:
    """One pass over an excerpt, and the claims so far."""

    def __init__(self, excerpt: Excerpt, pipeline: Pipeline) -> None:
        self._excerpt = excerpt
        self._pipeline = pipeline
        self.claims: list[Claim] = []

    def read(self, message: Message, before: Sequence[Message]) -> None:
        if message.role != "user":
            return
        found = list(self._claims(message, before))
        if found and not any(turn.role == "user" and speech.is_role_play(turn.text) for turn in before):
            distinct = {(c.action, c.subject, c.predicate, name_key(c.value)): c for c in found}
            for claim in distinct.values():
                self.claims.append(claim if claim.action == "assert" else self._aimed(claim))

    def _speaker(self, message: Message) -> str:
        return message.speaker or self._excerpt.user_name

    def _claims(self, message: Message, before: Sequence[Message]) -> Iterator[Claim]:
        said: list[str] = []
        carried: Subject | None = None
        when = ""
        for clause in speech.clauses(speech.own_words(message.text)):
            if not clause.continues:
                carried, when = None, ""
            text = clause.text
            if not clause.stated:
                for finding in nouns.granted(text):
                    yield from _dated(self._speaker(message), finding, clause, message, [])
                said.append(f"{text}.")
                continue
            if lead := _LEADING_TIME.match(text):
                when, text = lead[0], text[lead.end() :]
                if not text:
                    continue
            found, carried = self._findings(text, carried, message, before, said)
            if clause.correcting and not found:
                yield from self._amended(text, message, before)
            # A correction comes first, so that it does not take back the new value.
            for subject, finding in sorted(found, key=lambda pair: pair[1].action == "assert"):
                yield from _dated(subject, finding, clause._replace(text=f"{when} {text}".strip()), message, found)
            said.append(f"{text}.")
            when = ""

    def _findings(
        self, text: str, carried: Subject | None, message: Message, before: Sequence[Message], said: list[str]
    ) -> tuple[list[tuple[str, Finding]], Subject | None]:
        """What a clause says and of whom, and the subject that the next clause may leave out."""
        speaker = self._speaker(message)
        found = [(speaker, finding) for finding in nouns.granted(text)]
        readings = people.subjects(text) or ([carried._replace(rest=text)] if carried else [])
        carried = None
        for subject in readings:
            if subject.kind != "self" and len(message.text) > LONGEST_GOSSIP:
                continue
            stated = _stated(subject)
            if subject.kind == "name":
                found += [(speaker, finding) for finding in nouns.introduced(subject.text, subject.rest)]
            if stated and (who := self._who(subject, message, before, said)):
                found += [(who, finding) for finding in stated]
                # In "I used to live in Porto and work at Brightmill", both are over.
                if not subject.possessive and not subject.rest.startswith(("used to", "do not", "never")):
                    carried = subject
        return found, carried

    def _who(self, subject: Subject, message: Message, before: Sequence[Message], said: list[str]) -> str | None:
        speaker = self._speaker(message)
        if subject.kind == "pronoun":
            speakers = [self._speaker(turn) for turn in (message, *before)]
            turns = [turn.text[-LONGEST_GOSSIP:] for turn in before if turn.role == "user"]
            # Look back past whatever itself leans on the pronoun, to where the person is named.
            context = " ".join(said)
            while turns and (not context or re.match(r"(?:s?he|her|his)\b", context, re.IGNORECASE)):
                context = f"{turns.pop()}\n{context}"
            return people.antecedent(subject.text, context, speakers, self._pipeline)
        return {"self": speaker, "relation": f"{speaker}'s {subject.text}"}.get(subject.kind, subject.text)

    def _amended(self, text: str, message: Message, before: Sequence[Message]) -> Iterator[Claim]:
        """A bare "I meant Ghent" replaces the value of the one thing that its speaker said last."""
        own = [turn for turn in before if turn.role == "user" and turn.speaker == message.speaker]
        last = [claim for claim in self._claims(own[-1], ()) if claim.action == "assert"] if own else []
        value = values.phrase(text)
        if len(last) == 1 and value == values.trimmed(text) and _shape(value) == _shape(last[0].value):
            claim = replace(last[0], sources=(message.id,))
            yield replace(claim, action="retract", at=None, reason=_reason(message))
            yield replace(claim, value=value)

    def _aimed(self, claim: Claim) -> Claim:
        """ "I sold the car" ends "blue car", if that is the only car."""
        wanted = set(name_key(claim.value).split()) - {"old"}
        candidates: list[Claim | Fact] = [c for c in self.claims if c.action == "assert"]
        held = {
            name_key(other.value): other.value
            for other in (candidates + list(self._known) if wanted else ())
            if other.predicate == claim.predicate
            and name_key(other.subject) == name_key(claim.subject)
            and wanted <= set(name_key(other.value).split())
        }
        return replace(claim, value=held.popitem()[1]) if len(held) == 1 else claim

    @cached_property
    def _known(self) -> Sequence[Fact]:
        return self._excerpt.known_facts(_KNOWN_FACTS)


def _stated(subject: Subject) -> list[Finding]:
    if subject.possessive:
        return [f for f in nouns.owned(subject.rest) if subject.kind == "self" or f.predicate != "name"]
    found = nouns.had(subject.rest) or findings(subject.rest, third_person=subject.kind != "self")
    return [f for f in found if subject.kind != "name" or f.predicate not in ("uses", "name")]


def _dated(
    subject: str, finding: Finding, clause: Clause, message: Message, others: Sequence[tuple[str, Finding]]
) -> Iterator[Claim]:
    at = _event_time(clause.text, message.at) if finding.event or " since " in f" {clause.text.lower()}" else None
    exclusive = PREDICATES.get(finding.predicate, finding.exclusive)
    claim = Claim(
        action="retract" if clause.correcting and finding.action == "end" and not finding.event else finding.action,
        subject=subject,
        predicate=finding.predicate,
        value=finding.value,
        sources=(message.id,),
        at=at,
        confidence=CONFIDENCE,
        exclusive=None if finding.predicate in PREDICATES else exclusive,
    )
    if claim.action == "retract":
        claim = replace(claim, at=None, reason=_reason(message))
    elif clause.correcting and exclusive and all(other.action == "assert" for _, other in others):
        yield replace(claim, action="retract", value="", at=None, reason=_reason(message))
    yield claim


def _event_time(text: str, said_at: datetime | None) -> datetime | None:
    """The start of the one past period named. "Today" gives none: it would put the news before the morning's."""
    periods = dates.periods(text, said_at) if said_at else []
    return periods[0].start if said_at and len(periods) == 1 and periods[0].end <= said_at else None


def _reason(message: Message) -> str:
    return f"Corrected by the speaker in message {message.id}"


def _shape(value: str) -> tuple[bool, bool]:
    return any(map(str.isdigit, value)), value[:1].isupper()
