"""Makes claims of one message: about whom, from when, and what they correct."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from kgmem.beliefs.predicates import PREDICATES
from kgmem.extract.rules import nouns, people, speech, values
from kgmem.extract.rules.people import Subject
from kgmem.extract.rules.phrases import Finding, findings
from kgmem.extract.rules.vocabulary import SAME_WORD
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim
from kgmem.records import Message
from kgmem.text import dates
from kgmem.text.entities import name_key

CONFIDENCE = 0.9
# In a longer message, anyone but "I" most likely comes from an article or a page that was pasted in.
LONGEST_GOSSIP = 1000
_LEADING_TIME = re.compile(
    r"(?:(?:back |earlier )?(?:in|on|last|this|since|as of) \w+(?: \d{4})?|yesterday|today|sometimes"
    r"|(?:\w+ ){1,3}ago(?=,| i | we ))(?:,? |$)",
    re.IGNORECASE,
)
# Long ago, with no date to put it before what has been said since.
_BYGONE = re.compile(
    r"\b(?:(?:years|decades|ages|(?<!not )long|long time) (?:ago|back)|at first|originally"
    r"|(?:after|during|in) (?:college|university|uni|school|graduat\w+)|in my (?:\w+ties|\d0s|teens))\b",
    re.IGNORECASE,
)
# The clause itself says that this change was not the last.
_OVERTAKEN = re.compile(
    r"\b(?:for (?:a|a few|two|three|six|\d+) (?:while|semester|month|year)s?|before (?:com|mov|join)ing"
    r"|(?:and|but) (?:(?:then|later) (?:to|came|returned)|(?:left|quit) (?:in|after)|came back))\b",
    re.IGNORECASE,
)
# What is so only at times does not replace what is so as a rule.
_AT_TIMES = re.compile(
    r"\b(?:sometimes|occasionally|at times|now and (?:then|again)|once in a while|from time to time"
    r"|(?:on|at) (?:the )?weekends|on [a-z]{3,6}(?<!week)days|(?:once|twice) a (?:week|month)"
    r"|(?:in|during|over|for) the (?:summer|winter|holidays)"
    r"|(?:on|with) my laptop|(?:usually|normally|mostly) work at (?:an?|the))\b",
    re.IGNORECASE,
)


class Turn:
    """A message, read once, with the turns before it as context."""

    def __init__(self, message: Message, before: Sequence[Message], user: str, pipeline: Pipeline) -> None:
        self._message = message
        self._before = [turn for turn in before if turn.role == "user"]
        self._user = user
        self._speaker = message.speaker or user
        self._pipeline = pipeline
        self._said: list[str] = []  # the clauses so far
        self._carried: Subject | None = None  # the subject that the next clause may leave out

    def claims(self) -> list[Claim]:
        if self._message.role != "user":
            return []
        found: dict[tuple[str, ...], Claim] = {}
        for claim in self._read():
            key = (claim.action, claim.subject, claim.predicate, name_key(claim.value))
            found.pop(key, None)  # of two alike, the later one sets the order
            found[key] = claim
        if found and any(speech.is_role_play(turn.text) for turn in self._before):
            return []
        return list(found.values())

    def _read(self) -> Iterator[Claim]:
        when = ""
        for text, correcting, continues, stated in speech.clauses(speech.own_words(self._message.text)):
            if not continues:
                self._carried, when = None, ""
            if lead := _LEADING_TIME.match(text):
                when, text = lead[0], text[lead.end() :]
            if not text:
                continue
            found = [(self._speaker, finding) for finding in nouns.granted(text)]
            if stated:
                found += [(self._speaker, finding) for finding in nouns.mourned(text)]
                found += [pair for pair in self._statements(text) if self._holds(pair[1], f"{when} {text}")]
            claims = [self._claim(who, finding, f"{when} {text}") for who, finding in found]
            if correcting and stated:
                claims = self._corrected(claims, found) if found else self._amended(text)
            # What is taken back comes first, so that it cannot be the new value.
            yield from sorted(claims, key=lambda claim: claim.action == "assert")
            self._said.append(f"{text}.")
            when = ""

    def _statements(self, clause: str) -> list[tuple[str, Finding]]:
        """What a clause says, and of whom."""
        readings = people.subjects(clause) or ([self._carried._replace(rest=clause)] if self._carried else [])
        self._carried = None
        found = []
        for subject in readings:
            if subject.text.lower() not in ("i", "my") and len(self._message.text) > LONGEST_GOSSIP:
                continue
            if subject.kind == "name":
                found += [(self._speaker, tie) for tie in nouns.introduced(subject.text, subject.rest)]
            stated = _stated(subject)
            if stated and (who := self._who(subject)):
                found += [(who, finding) for finding in stated]
            if _passes_on(subject, stated):
                self._carried = subject
        return found

    def _holds(self, finding: Finding, clause: str) -> bool:
        """Whether a finding that would displace the current value is itself current."""
        displaces = not finding.value or PREDICATES.get(finding.predicate, finding.exclusive)
        if not displaces or (finding.value and finding.action != "assert"):
            return True
        if not finding.event:
            # "My gym day is on Fridays" has its time as its value.
            return not _AT_TIMES.search(clause.replace(finding.value, ""))
        if _OVERTAKEN.search(clause):
            return False
        return not _BYGONE.search(clause) or _event_time(clause, self._message.at) is not None

    def _who(self, subject: Subject) -> str | None:
        if subject.kind == "self":
            return self._speaker
        if subject.kind == "relation":
            return f"{self._speaker}'s {SAME_WORD.get(subject.text, subject.text)}"
        if subject.kind == "name":
            return subject.text
        # Look back past whatever itself leans on a pronoun, to where the person is named.
        context = " ".join(self._said)
        for turn in reversed(self._before):
            if not context or re.match(r"(?:s?he|her|his)\b", context, re.IGNORECASE):
                context = f"{turn.text[-LONGEST_GOSSIP:]}\n{context}"
        speakers = [self._speaker, *(turn.speaker or self._user for turn in self._before)]
        return people.antecedent(subject.text, context, speakers, self._pipeline)

    def _claim(self, who: str, finding: Finding, clause: str) -> Claim:
        dated = finding.event or re.search(r"\bsince\b", clause, re.IGNORECASE)
        claim = Claim(
            action=finding.action,
            subject=who,
            predicate=finding.predicate,
            value=finding.value,
            sources=(self._message.id,),
            at=_event_time(clause, self._message.at) if dated else None,
            confidence=CONFIDENCE,
            exclusive=None if finding.predicate in PREDICATES else finding.exclusive,
        )
        return self._retraction(claim) if claim.action == "retract" else claim

    def _retraction(self, claim: Claim) -> Claim:
        reason = f"Corrected by the speaker in message {self._message.id}"
        return replace(claim, action="retract", sources=(self._message.id,), at=None, reason=reason)

    def _corrected(self, claims: list[Claim], found: list[tuple[str, Finding]]) -> list[Claim]:
        """In a correction, what is denied never was true, and nor was the value that is replaced."""
        if any(claim.action != "assert" for claim in claims):
            return [
                self._retraction(claim) if claim.action == "end" and not finding.event else claim
                for claim, (_, finding) in zip(claims, found, strict=True)
            ]
        replacing = [claim for claim in claims if PREDICATES.get(claim.predicate, claim.exclusive)]
        return [*(self._retraction(replace(claim, value="")) for claim in replacing), *claims]

    def _amended(self, text: str) -> list[Claim]:
        """A bare "I meant Ghent" replaces the value of the one thing that its speaker said last."""
        own = [turn for turn in self._before if turn.speaker == self._message.speaker]
        last = Turn(own[-1], (), self._user, self._pipeline).claims() if own else []
        last = [claim for claim in last if claim.action == "assert"]
        value = values.phrase(text)
        if len(last) != 1 or not value or value != values.trimmed(text):
            return []
        if not _is_alike(value, last[0].value):
            return []
        return [self._retraction(last[0]), replace(last[0], value=value, sources=(self._message.id,))]


def _stated(subject: Subject) -> list[Finding]:
    if subject.possessive:
        return [f for f in nouns.owned(subject.rest) if subject.kind == "self" or f.predicate != "name"]
    found = nouns.had(subject.rest) or findings(subject.rest, third_person=subject.kind != "self")
    # "Kafka uses ZooKeeper" has the shape of gossip, and is none.
    return [f for f in found if subject.kind != "name" or f.predicate not in ("uses", "name")]


def _passes_on(subject: Subject, stated: Sequence[Finding]) -> bool:
    """Whether "... and work at Brightmill" would be true of this subject. After "used to" it would not."""
    if subject.possessive or subject.rest.startswith(("used to", "do not", "does not", "never")):
        return False
    return bool(stated or re.search("(?:changed|switched) (?:jobs|careers)$|moved$", subject.rest))


def _event_time(text: str, said_at: datetime | None) -> datetime | None:
    """The start of the one past period named.

    "Today" gives none: its start would put the news before what was said in the morning.
    """
    periods = dates.periods(text, said_at) if said_at else []
    return periods[0].start if said_at and len(periods) == 1 and periods[0].end <= said_at else None


def _is_alike(one: str, other: str) -> bool:
    """Whether both are numbers, both names, or both plain words."""
    return len({(any(map(str.isdigit, value)), value[0].isupper()) for value in (one, other)}) == 1
