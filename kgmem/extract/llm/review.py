"""Turns a model's replies into claims. Bad lines are counted and dropped."""

import re
from dataclasses import dataclass, field, replace
from datetime import datetime

from kgmem.beliefs.predicates import PREDICATES, STATEMENT
from kgmem.extract.llm import summaries, support, times, withdrawal
from kgmem.extract.llm.evidence import Evidence, gather
from kgmem.extract.llm.lines import (
    Assertion,
    Ending,
    Entities,
    Line,
    Rejected,
    Retraction,
    Summary,
    lines_of,
    parse,
)
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.wording import text_of
from kgmem.extract.statements.secrets import reveals_credential, reveals_secret
from kgmem.models.llm import Reply
from kgmem.protocols import Claim, Extraction
from kgmem.records import FactKind, Message
from kgmem.reports import ExtractionReport, Problem
from kgmem.validation import MAX_NAME_CHARACTERS

SAMPLE_CHARACTERS = 300

_IMPLIED_KINDS: dict[str, FactKind] = {
    "likes": "preference",
    "dislikes": "preference",
    "instruction": "instruction",
}


@dataclass(slots=True)
class _Entry:
    """A line of a reply, and what became of it."""

    text: str
    line: Line | None = None  # None if it does not parse
    claim: Claim | None = None
    objection: str | None = None


@dataclass(slots=True)
class Review:
    """What has been accepted from the replies to one window."""

    window: Window
    skill: str
    claims: list[Claim] = field(default_factory=list)
    mentions: dict[str, list[str]] = field(default_factory=dict)
    summaries: list[str] = field(default_factory=list)
    report: ExtractionReport = field(default_factory=ExtractionReport)

    def take(self, reply: Reply) -> bool:
        """Count a reply's lines and keep the good ones. False means that it is no reading of the turns."""
        entries = [_parsed(text) for text in lines_of(reply.text)]
        readable = [entry for entry in entries if entry.line is not None]
        examples = set(lines_of(self.skill))
        accepted = echoes = 0
        # Assertions come first, since a correction's retraction stands or falls with its new value.
        for entry in sorted(readable, key=lambda entry: not isinstance(entry.line, Assertion)):
            try:
                if reply.cut_off:
                    raise Rejected("the reply was cut off")
                entry.claim = self._check(entry, entries, is_example=entry.text in examples)
                accepted += 1
            except Rejected as reason:
                entry.objection = str(reason)
                # A line as short as "END t1 | f1" may match the skill by chance.
                if entry.text in examples and not isinstance(entry.line, Ending):
                    entry.objection = "an echo of the skill"
                    echoes += 1
        for entry in entries:
            self._count(entry)
        return bool(readable) and not reply.cut_off and bool(accepted or not echoes)

    def extraction(self) -> Extraction:
        unread = [message.id for message in self.window.excerpt.messages[self.window.size :]]
        summary = summaries.joined(self.summaries, self.window.excerpt.summary)
        return Extraction(claims=self.claims, mentions=self.mentions, summary=summary, unread=unread)

    def _count(self, entry: _Entry) -> None:
        if entry.claim in self.claims:
            entry.objection = "a repeat of an earlier line"
        if entry.objection:
            sample = Problem(place=entry.text[:SAMPLE_CHARACTERS], reason=entry.objection[:SAMPLE_CHARACTERS])
            parsed = entry.line is not None
            self.report += ExtractionReport(
                emitted=1, parse_failed=int(not parsed), exec_failed=int(parsed), rejected_lines=(sample,)
            )
        elif entry.claim:
            self.claims.append(entry.claim)  # the write path counts claims, since it may yet refuse one
        else:
            self.report += ExtractionReport(emitted=1, executed=1)

    def _check(self, entry: _Entry, entries: list[_Entry], is_example: bool) -> Claim | None:
        match line := entry.line:
            case Assertion():
                return self._assertion(line, self._aliases(entries))
            case Ending() | Retraction():
                return self._withdrawal(line, entries)
            case Entities():
                self._add_mentions(line, self._aliases(entries))
            case Summary():
                summaries.check(line.text, self.window, is_example=is_example)
                self.summaries.append(line.text)
        return None

    def _assertion(self, line: Assertion, aliases: list[Known]) -> Claim:
        for part in (line.subject, line.predicate, line.value):
            if not 0 < len(part) <= MAX_NAME_CHARACTERS:
                raise Rejected(f"a field is empty, or over {MAX_NAME_CHARACTERS} characters")
        fact = self._fact(line)
        if fact.subject.casefold() == fact.value.casefold() and fact.predicate != "name":
            raise Rejected("the value is the subject itself")
        if _is_secret(fact.predicate, fact.value):
            raise Rejected("a statement never holds a password, a PIN or a card number")
        evidence = gather(fact, line.turns, self.window, is_event=line.kind == "event")
        fact = fact._replace(value=support.grounded_value(fact.value, evidence))
        sources = support.supporting(fact, evidence, self.window, aliases)
        is_own_predicate = fact.predicate not in PREDICATES and fact.predicate != STATEMENT
        return Claim(
            subject=fact.subject,
            predicate=fact.predicate,
            value=fact.value,
            sources=[source.id for source in sources],
            at=_start(line, fact, evidence),
            confidence=line.confidence,
            exclusive=line.exclusive if is_own_predicate else None,
            kind=line.kind or _IMPLIED_KINDS.get(fact.predicate),
        )

    def _withdrawal(self, line: Ending | Retraction, entries: list[_Entry]) -> Claim:
        if not 1 <= line.fact <= len(self.window.known):
            raise Rejected(f"f{line.fact} is not a fact that was shown")
        fact = self.window.known[line.fact - 1]
        evidence = gather(fact, line.turns, self.window)
        if not (
            withdrawal.speaks_of(fact, evidence, self.window)
            or any(withdrawal.replaces(claim, fact, evidence) for claim in _asserted(entries))
            or (isinstance(line, Retraction) and withdrawal.takes_back(fact, evidence))
        ):
            raise Rejected("neither the cited turn nor the question before it speaks of this fact")

        # One source is enough, and the ledger would take a second retraction for another correction.
        source = evidence.sources[-1]
        claim = Claim(subject=fact.subject, predicate=fact.predicate, value=fact.value, sources=[source.id])
        if isinstance(line, Ending):
            at = _time(line.since, fact.value, evidence)
            return replace(claim, action="end", at=at, reason=f"message {source.id} says that it ended")
        corrections = [entry for entry in entries if self._corrects(entry, fact, line)]
        if corrections and not any(entry.claim for entry in corrections):
            raise Rejected("its new value was rejected, and a correction is kept whole or not at all")
        return replace(claim, action="retract", reason=line.reason[:SAMPLE_CHARACTERS])

    def _corrects(self, entry: _Entry, fact: Known, retraction: Retraction) -> bool:
        """Whether a line offers the right value for a retracted fact, even under another predicate."""
        if entry.line is None:
            return entry.text.upper().startswith("ASSERT") and fact.predicate in entry.text
        if not isinstance(entry.line, Assertion):
            return False
        new = self._fact(entry.line)
        if new.subject.casefold() != fact.subject.casefold():
            return False
        if not set(entry.line.turns) & set(retraction.turns):
            # Cited wrongly, it is rejected. Cited rightly, it is about something else.
            return new.predicate == fact.predicate and entry.claim is None
        if new.predicate == fact.predicate:
            return True
        return entry.claim is None and withdrawal.shares_a_word(new.value, fact.value)

    def _fact(self, line: Assertion) -> Known:
        folded = re.sub(r"[ -]", "_", line.predicate.lower())
        is_built_in = folded in PREDICATES or folded in (STATEMENT, support.ALIAS)
        return Known(self._subject(line), folded if is_built_in else line.predicate, line.value)

    def _subject(self, line: Assertion) -> str:
        """Who "I" and "the user" are. In a question and its answer, that is whoever answered."""
        cited = self._cited(line.turns)
        name = line.subject.casefold()
        people = [message for message in cited if message.role == "user"]
        if name in ("i", "me", "we", "speaker", "user", "the user"):
            if people:
                return self.window.speaker_of(people[-1])
            if cited and "user" not in name:
                return self.window.speaker_of(cited[-1])
            return self.window.excerpt.user_name
        for message in cited:
            speaker = self.window.speaker_of(message)
            if name.removeprefix("the ") in (speaker.casefold(), message.role):
                return speaker
        return line.subject

    def _cited(self, turns: tuple[int, ...]) -> list[Message]:
        return [self.window.turns[number - 1] for number in sorted(turns) if 1 <= number <= self.window.size]

    def _aliases(self, entries: list[_Entry]) -> list[Known]:
        """The other names of people: those known, and those that the reply has so far shown."""
        facts = list(self.window.known)
        for claim in _asserted(entries):
            facts.append(Known(claim.subject, claim.predicate, claim.value))
        return [fact for fact in facts if fact.predicate == support.ALIAS]

    def _add_mentions(self, line: Entities, aliases: list[Known]) -> None:
        cited = self._cited(line.turns)
        if not cited:
            raise Rejected(f"t{line.turns[0]} is not a turn that was shown")
        found = False
        for message in cited:
            text = text_of(message.text, *support.other_names([message.text], aliases))
            for name in line.names:
                if len(name) <= MAX_NAME_CHARACTERS and text.names(name):
                    self.mentions.setdefault(message.id, []).append(name)
                    found = True
        if not found:
            raise Rejected("the turn names none of these")


def _parsed(text: str) -> _Entry:
    try:
        return _Entry(text, parse(text))
    except Rejected as reason:
        return _Entry(text, objection=str(reason))


def _asserted(entries: list[_Entry]) -> list[Claim]:
    return [entry.claim for entry in entries if entry.claim and entry.claim.action == "assert"]


def _start(line: Assertion, fact: Known, evidence: Evidence) -> datetime | None:
    """When a fact began, if not when it was said. A deadline holds from when it is known."""
    said = evidence.sources[-1].at
    if line.kind == "plan":
        return None
    start = _time(line.since, fact.value, evidence)
    if start is None or said is None:
        return start
    if start > said:
        # "I move to Berlin in June" must not end the present home before then.
        return start if fact.predicate in PREDICATES else None
    day = times.period_of(start.date().isoformat(), said)
    if day and line.kind != "event" and times.names_date(fact.value, said, day):
        return None
    return start


def _time(since: str | None, value: str, evidence: Evidence) -> datetime | None:
    """The model's date if the turns bear it out, else a past one named beside the value."""
    said, text = evidence.sources[-1].at, "\n".join(evidence.text())
    given = times.period_of(since, said) if since else None
    if given and said and given.start <= said < given.end:
        # "This month" must not sort before what was said last week.
        given = None
    if given and times.bears_out(text, said, given):
        return given.start
    return said and times.time_beside(value, "\n".join(evidence.own_text()), said)


def _is_secret(predicate: str, value: str) -> bool:
    if predicate in (STATEMENT, "instruction"):
        return reveals_secret(value)
    return reveals_credential(f"{predicate.replace('_', ' ')} is {value}")
