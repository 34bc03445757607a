"""Turns a model's replies into claims, line by line. Bad lines are counted and dropped."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from kgmem.beliefs.predicates import PREDICATES
from kgmem.extract.llm import support, wording
from kgmem.extract.llm.statements import (
    Assertion,
    Ending,
    Entities,
    Rejected,
    Retraction,
    Statement,
    Summary,
    lines_of,
    parse,
)
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.withdrawal import check_ending, check_retraction
from kgmem.models.llm import Reply
from kgmem.protocols import Claim, Extraction
from kgmem.records import Message
from kgmem.reports import ExtractionReport, Problem
from kgmem.validation import MAX_NAME_CHARACTERS

MAX_SUMMARY_CHARACTERS = 2_000
SUMMARY_SHARE = 0.5  # of a summary's terms, that must come from the session
SAMPLE_CHARACTERS = 300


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
        statements = [(line, s) for line in lines_of(reply.text) if (s := self._parsed(line)) is not None]
        examples = set(lines_of(self.skill))
        accepted = echoes = 0
        for line, statement in statements:
            try:
                if reply.cut_off:
                    raise Rejected("the reply was cut off")
                self._accept(statement)
                accepted += 1
            except Rejected as reason:
                # A line as short as "END t1 | f1" may match the skill by chance.
                is_echo = line in examples and not isinstance(statement, Ending)
                echoes += is_echo
                self._reject(line, "an echo of the skill" if is_echo else str(reason), exec_failed=1)
        return bool(statements) and not reply.cut_off and bool(accepted or not echoes)

    def extraction(self) -> Extraction:
        unread = [message.id for message in self.window.excerpt.messages[self.window.size :]]
        return Extraction(claims=self.claims, mentions=self.mentions, summary=self._summary(), unread=unread)

    def _parsed(self, line: str) -> Statement | None:
        try:
            return parse(line)
        except Rejected as reason:
            self._reject(line, str(reason), parse_failed=1)
            return None

    def _reject(self, line: str, reason: str, *, parse_failed: int = 0, exec_failed: int = 0) -> None:
        sample = (Problem(place=line[:SAMPLE_CHARACTERS], reason=reason[:SAMPLE_CHARACTERS]),)
        self.report += ExtractionReport(
            emitted=1, parse_failed=parse_failed, exec_failed=exec_failed, rejected_lines=sample
        )

    def _accept(self, statement: Statement) -> None:
        match statement:
            case Assertion() | Ending() | Retraction():
                claim = (
                    self._assertion(statement)
                    if isinstance(statement, Assertion)
                    else self._withdrawal(statement)
                )
                if claim in self.claims:
                    raise Rejected("a repeat of an earlier line")
                self.claims.append(claim)
                return  # the write path counts claims, since it may yet refuse one
            case Entities():
                self._add_mentions(statement)
            case Summary():
                self._add_summary(statement.text)
        self.report += ExtractionReport(emitted=1, executed=1)

    def _assertion(self, line: Assertion) -> Claim:
        if not all(
            0 < len(part) <= MAX_NAME_CHARACTERS for part in (line.subject, line.predicate, line.value)
        ):
            raise Rejected(f"a field is empty, or over {MAX_NAME_CHARACTERS} characters")
        subject = self._subject(line.subject, self._turn(line.turns[0]))
        built_in = re.sub(r"[ -]", "_", line.predicate.lower())
        fact = Known(subject, built_in if built_in in PREDICATES else line.predicate, line.value)
        if subject.casefold() == line.value.casefold() and fact.predicate != "name":
            raise Rejected("the value is the subject itself")
        sources = self._supporting(line.turns, partial(support.check_assertion, fact))
        return Claim(
            subject=fact.subject,
            predicate=fact.predicate,
            value=fact.value,
            sources=[source.id for source in sources],
            at=support.supported_time(line.since, fact.value, sources[0]),
            confidence=line.confidence,
            exclusive=None if fact.predicate in PREDICATES else line.exclusive,
        )

    def _withdrawal(self, line: Ending | Retraction) -> Claim:
        if not 1 <= line.fact <= len(self.window.known):
            raise Rejected(f"f{line.fact} is not a fact that was shown")
        fact = self.window.known[line.fact - 1]
        check = partial(check_ending if isinstance(line, Ending) else check_retraction, fact)
        sources = self._supporting(line.turns, check)
        claim = Claim(
            subject=fact.subject, predicate=fact.predicate, value=fact.value, sources=[s.id for s in sources]
        )
        if isinstance(line, Retraction):
            return replace(claim, action="retract", reason=line.reason[:SAMPLE_CHARACTERS])
        at = support.supported_time(line.since, fact.value, sources[0])
        return replace(claim, action="end", at=at, reason=f"message {sources[0].id} says that it ended")

    def _subject(self, name: str, message: Message) -> str:
        speaker = self.window.speaker_of(message)
        if name.casefold() in ("user", "the user") and message.role != "user":
            return self.window.excerpt.user_name
        is_speaker = name.casefold() in ("i", "me", "we", "user", "the user", "speaker", speaker.casefold())
        return speaker if is_speaker else name

    def _turn(self, number: int) -> Message:
        if not 1 <= number <= self.window.size:
            raise Rejected(f"t{number} is not a turn that was shown")
        return self.window.turns[number - 1]

    def _supporting(self, turns: Sequence[int], check: Callable[[int, Window], None]) -> list[Message]:
        """The cited turns that pass the check; there must be one."""
        sources, objections = [], []
        for number in turns:
            try:
                message = self._turn(number)
                check(number, self.window)
                sources.append(message)
            except Rejected as objection:
                objections.append(objection)
        if not sources:
            raise objections[0]
        return sources

    def _add_mentions(self, line: Entities) -> None:
        found = [
            (message.id, name)
            for message in map(self._turn, line.turns)
            for name in line.names
            if len(name) <= MAX_NAME_CHARACTERS and wording.names(message.text, name)
        ]
        if not found:
            raise Rejected("the turn names none of these")
        for message_id, name in found:
            self.mentions.setdefault(message_id, []).append(name)

    def _add_summary(self, text: str) -> None:
        window = self.window
        said = (
            f"{window.speaker_of(m)} {m.at and m.at.date()} {m.text}"
            for m in (*window.earlier, *window.turns)
        )
        if wording.share_found(text, "\n".join((window.excerpt.summary or "", *said))) < SUMMARY_SHARE:
            raise Rejected("the summary is not drawn from the session")
        self.summaries.append(text)

    def _summary(self) -> str | None:
        """The new summary, after whatever of the old one it would lose."""
        if not self.summaries:
            return None
        new, old = (
            " ".join(dict.fromkeys(self.summaries))[:MAX_SUMMARY_CHARACTERS],
            self.window.excerpt.summary,
        )
        if old is None or wording.share_found(old, new) >= SUMMARY_SHARE:
            return new
        while len(old) + len(new) >= MAX_SUMMARY_CHARACTERS and old:
            old = old.partition(". ")[2]
        return f"{old} {new}".strip()
