"""Makes claims of one message: about whom, from when, and what they correct."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from kgmem.beliefs.predicates import PREDICATES
from kgmem.extract.rules import extent, nouns, people, replies, speech
from kgmem.extract.rules.people import Subject
from kgmem.extract.rules.phrases import Finding, findings
from kgmem.extract.rules.speech import Clause
from kgmem.extract.rules.vocabulary import SAME_WORD
from kgmem.extract.statements.secrets import reveals_credential
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim
from kgmem.records import Message
from kgmem.text import dates
from kgmem.text.entities import name_key
from kgmem.text.patterns import deferred

CONFIDENCE = 0.9
# In a longer message, anyone but "I" most likely comes from an article or a page that was pasted in.
LONGEST_GOSSIP = 1000
# In a longer one, a sentence with no subject is more often a heading or a line of a list than chat.
LONGEST_CHAT = 300
_LEADING_TIME = deferred(
    r"(?:(?:back |earlier )?(?:in|on|last|this|since|as of) \w+(?: \d{4})?|yesterday|today|sometimes"
    r"|(?:\w+ ){1,3}ago(?=,| i | we |$))(?:,? |$)",
    re.IGNORECASE,
)
# Long ago, with no date to put it before what has been said since.
_BYGONE = deferred(
    r"\b(?:(?:years|decades|ages|(?<!not )long|long time) (?:ago|back)|at first|originally"
    r"|(?:after|during|in) (?:college|university|uni|school|graduat\w+)|in my (?:\w+ties|\d0s|teens))\b",
    re.IGNORECASE,
)
# The clause itself says that this change was not the last.
_OVERTAKEN = deferred(
    r"\b(?:for (?:a|a few|two|three|six|\d+) (?:while|semester|month|year)s?|before (?:com|mov|join)ing"
    r"|(?:and|but) (?:(?:then|later) (?:to|came|returned)|(?:left|quit) (?:in|after)|came back))\b",
    re.IGNORECASE,
)
# What is so only at times does not replace what is so as a rule.
_AT_TIMES = deferred(
    r"\b(?:sometimes|occasionally|at times|now and (?:then|again)|once in a while|from time to time"
    r"|(?:on|at) (?:the )?weekends|on [a-z]{3,6}(?<!week)days|(?:once|twice) a (?:week|month)"
    r"|(?:in|during|over|for) the (?:summer|winter|holidays)"
    r"|(?:on|with) my laptop|(?:usually|normally|mostly) work at (?:an?|the))\b",
    re.IGNORECASE,
)
# With one of these, "I never had a parrot" says that the parrot is the first, not that there is none.
_FIRST_TIME = deferred(r"\b(?:before|until|till|first|new|learning|now|so|but)\b", re.IGNORECASE)
_GOES_ON = deferred(r"\b(?:still|again|back|miss|been a while)\b", re.IGNORECASE)
_REUNITED = deferred(r"\b(?:back together|made up|reconciled|remarried)\b", re.IGNORECASE)
_SAYS_LITTLE = deferred(r"(?:changed|switched) (?:jobs|careers)$|moved$|^(?:am|is|are) (?!\w+ing$)\w+$")
# A verb that follows these may go on from them: "I want to travel and live in Rome".
_UNFINISHED = deferred(r"\b(?:to|not|never|would|will|could|might|should|you)\b[^.]*\.$", re.IGNORECASE)


class Reading(NamedTuple):
    """A claim, and the words that it was read from."""

    claim: Claim
    clause: Clause
    event: bool  # it tells of a change


class Turn:
    """A message, read once, with the turns before it as context."""

    def __init__(self, message: Message, before: Sequence[Message], user: str, pipeline: Pipeline) -> None:
        self._message = message
        self._last = before[-1] if before else None
        self._before = [turn for turn in before if turn.role == "user"]
        self._user = user
        self._speaker = message.speaker or user
        self._pipeline = pipeline
        self._said: list[str] = []  # the clauses so far
        self._carried: Subject | None = None  # the subject that the next clause may leave out

    def readings(self) -> list[Reading]:
        if self._message.role != "user":
            return []
        found: dict[tuple[str, ...], Reading] = {}
        for reading in self._read():
            claim = reading.claim
            if claim.action == "assert" and _is_secret(reading):
                continue
            key = (claim.action, claim.subject, claim.predicate, name_key(claim.value))
            found.pop(key, None)  # of two alike, the later one sets the order
            found[key] = reading
        if found and any(speech.is_role_play(turn.text) for turn in self._before):
            return []
        return list(found.values())

    def _clauses(self) -> Iterator[Clause]:
        """What the message says by answering the turn before, and then what it says in full."""
        text = speech.own_words(self._message.text)
        implied, own_turn_before = [], ""
        if self._last and (self._last.role, self._last.speaker) == ("user", self._message.speaker):
            own_turn_before = self._last.text
        elif self._last:
            implied = replies.spelled_out(self._last.text, text)
        implied += replies.announced(own_turn_before, text)
        for sentence in implied:
            yield from speech.clauses(sentence)
        yield from speech.clauses(text)

    def _read(self) -> Iterator[Reading]:
        lead_in = ""  # such as "last year" or "on Fridays", which holds for the clause after it
        for clause in self._clauses():
            if not clause.continues:
                self._carried, lead_in = None, ""
            if time := _LEADING_TIME.match(clause.text):
                lead_in, clause = time[0], clause._replace(text=clause.text[time.end() :])
            if not clause.text:
                continue
            readings = self._readings_of(clause, f"{lead_in} {clause.text}")
            if clause.correcting and clause.stated:
                readings = self._corrected(readings) or self._amended(clause)
            # What is taken back comes first, so that it cannot be the new value.
            yield from sorted(readings, key=lambda reading: reading.claim.action == "assert")
            self._said.append(f"{clause.text}.")
            is_lead_in = not readings and not people.subjects(clause.text) and clause.text.count(" ") < 5
            lead_in = clause.text if is_lead_in else ""

    def _readings_of(self, clause: Clause, in_full: str) -> list[Reading]:
        found = [(self._speaker, finding) for finding in nouns.granted(clause.text)]
        if clause.stated:
            stated = [(self._speaker, finding) for finding in nouns.lost(clause.text)]
            for who, finding in stated + self._statements(clause.text):
                if self._is_current(finding, in_full) and self._is_meant(finding, clause):
                    found.append((who, finding))
        return [Reading(self._claim(who, finding, in_full), clause, finding.event) for who, finding in found]

    def _statements(self, clause: str) -> list[tuple[str, Finding]]:
        """What a clause says, and of whom."""
        subjects = people.subjects(clause) or self._unspoken_subject(clause)
        self._carried = None
        found = []
        for subject in subjects:
            if subject.text.lower() not in ("i", "my") and len(self._message.text) > LONGEST_GOSSIP:
                continue
            if subject.kind == "name":
                for tie in nouns.introduced(subject.text, subject.rest):
                    found.append((self._speaker, tie))
            stated = _stated(subject)
            if stated and (who := self._who(subject)):
                found += [(who, finding) for finding in stated]
            if _passes_on(subject, stated):
                self._carried = subject
        return found

    def _unspoken_subject(self, clause: str) -> list[Subject]:
        """The last clause's subject; or else the speaker, in chat that has brought in nobody else."""
        if self._carried:
            return [self._carried._replace(rest=clause)]
        subjects = people.unspoken_subject(clause)
        if not subjects or len(self._message.text) > LONGEST_CHAT:
            return []
        context = " ".join(self._said)
        if self._last and self._last.text.rstrip().endswith("?"):
            context += re.split(r"[.!] ", self._last.text[-LONGEST_CHAT:])[-1]
        may_go_on = _UNFINISHED.search(context) and not re.match(r"\w+ed ", clause)
        if may_go_on or people.speaks_of_others(context):
            return []
        return subjects

    def _is_current(self, finding: Finding, clause: str) -> bool:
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

    def _is_meant(self, finding: Finding, clause: Clause) -> bool:
        """Whether an ending or a retraction still is one beside the rest of what was said."""
        if finding.action == "assert" or clause.correcting:
            return True
        if re.search(r"\bnever\b", clause.text, re.IGNORECASE):
            return not _FIRST_TIME.search(self._message.text)
        if "used to" in clause.text:
            return not _GOES_ON.search(clause.sentence)
        if finding.predicate in ("partner_of", "married_to") and _REUNITED.search(self._message.text):
            return False
        # "Since I lost my job" looks back, and there may have been another job since.
        opening = re.escape(" ".join(clause.text.split()[:2]))
        return bool(finding.value) or not re.search(rf"\b(?:since|after) {opening}", clause.sentence, re.I)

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
        claim = Claim(
            action=finding.action,
            subject=who,
            predicate=finding.predicate,
            value=finding.value,
            sources=(self._message.id,),
            confidence=CONFIDENCE,
            exclusive=None if finding.predicate in PREDICATES else finding.exclusive,
        )
        if claim.action == "retract":
            return self._retraction(claim)
        if finding.event or re.search(r"\bsince\b", clause, re.IGNORECASE):
            return replace(claim, at=_event_time(clause, self._message.at))
        return claim

    def _retraction(self, claim: Claim) -> Claim:
        reason = f"Corrected by the speaker in message {self._message.id}"
        return replace(claim, action="retract", sources=(self._message.id,), at=None, reason=reason)

    def _corrected(self, readings: list[Reading]) -> list[Reading]:
        """In a correction, what is denied never was true, and nor was the value that is replaced."""
        denies = any(reading.claim.action != "assert" for reading in readings)
        corrected = []
        for reading in readings:
            claim = reading.claim
            if claim.action == "end" and not reading.event:
                corrected.append(reading._replace(claim=self._retraction(claim)))
                continue
            if not denies and PREDICATES.get(claim.predicate, bool(claim.exclusive)):
                corrected.append(reading._replace(claim=self._retraction(replace(claim, value=""))))
            corrected.append(reading)
        return corrected

    def _amended(self, clause: Clause) -> list[Reading]:
        """A bare "I meant Ghent" replaces the value of the one thing that its speaker said last."""
        own = [turn for turn in self._before if turn.speaker == self._message.speaker]
        value = extent.phrase(clause.text)
        if not own or not value or value != extent.trimmed(clause.text):
            return []
        readings = Turn(own[-1], (), self._user, self._pipeline).readings()
        last = [reading.claim for reading in readings if reading.claim.action == "assert"]
        if len(last) != 1 or not _is_alike(value, last[0].value):
            return []
        right = replace(last[0], value=value, sources=(self._message.id,))
        return [Reading(self._retraction(last[0]), clause, event=True), Reading(right, clause, event=True)]


def _is_secret(reading: Reading) -> bool:
    """Whether the words around a value call it one: "I use tulip as my password"."""
    for part in re.split(r"[,;]| and | but ", reading.clause.sentence):
        if reading.claim.value.lower() in part.lower() and reveals_credential(part):
            return True
    return False


def _stated(subject: Subject) -> list[Finding]:
    unsafe: tuple[str, ...] = ()
    if subject.possessive:
        found = nouns.owned(subject.rest)
        if subject.kind != "self":
            unsafe = ("name",)
    else:
        found = nouns.had(subject.rest) or findings(subject.rest, third_person=subject.kind != "self")
        if subject.text.lower() == "i" and not found:
            found = nouns.own_name(subject.rest)
        if subject.kind == "relation":
            unsafe = ("name",)
        if subject.kind == "name":
            unsafe = ("uses", "name")  # "Kafka uses ZooKeeper" has the shape of gossip, and is none
    return [finding for finding in found if finding.predicate not in unsafe]


def _passes_on(subject: Subject, stated: Sequence[Finding]) -> bool:
    """Whether "... and work at Brightmill" would be true of this subject. After "used to" it would not."""
    if subject.possessive or subject.rest.startswith(("used to", "do not", "does not", "never")):
        return False
    return bool(stated) or _SAYS_LITTLE.search(subject.rest) is not None


def _event_time(text: str, said_at: datetime | None) -> datetime | None:
    """The start of the one past period named.

    "Today" gives none: its start would put the news before what was said in the morning.
    """
    if said_at is None:
        return None
    periods = dates.periods(text, said_at)
    if len(periods) != 1 or periods[0].end > said_at:
        return None
    return periods[0].start


def _is_alike(one: str, other: str) -> bool:
    """Whether both are numbers, both names, or both plain words."""
    same_case = one[0].isupper() == other[0].isupper()
    return same_case and any(map(str.isdigit, one)) == any(map(str.isdigit, other))
