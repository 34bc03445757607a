"""Asks a model to read a session, a window at a time."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path

from kgmem.errors import InvalidInputError, ModelError
from kgmem.extract.llm import dumps
from kgmem.extract.llm.budget import Budget
from kgmem.extract.llm.review import Review
from kgmem.extract.llm.window import Known, Window, fitting
from kgmem.models.llm import Chat, Reply, explain, load_llm, require
from kgmem.protocols import LLM, Excerpt, Extraction
from kgmem.reports import ExtractionReport
from kgmem.validation import as_count

TRIES = 3
MIN_WINDOW_CHARACTERS = 200

_SHORTER = "\n\nYour last reply was cut off. Write only the most important lines, each once."
_IN_FORM = "\n\nYour last reply could not be read. Write ASSERT lines for these turns, then a SUMMARY line."


@dataclass(slots=True)
class _Reading:
    """One call of `extract`: its window, which may shrink, and every reply so far."""

    window: Window
    replies: list[Reply] = field(default_factory=list)
    used: list[Reply] = field(default_factory=list)
    dropped: ExtractionReport = field(default_factory=ExtractionReport)  # lines of the replies not used

    def cost(self) -> ExtractionReport:
        total = ExtractionReport()
        for reply in self.replies:
            total += ExtractionReport(
                calls=int(reply.sent),
                llm_empty=int(not reply.failure and not reply.text),
                input_tokens=reply.input_tokens,
                output_tokens=reply.output_tokens,
            )
        return total


class LLMExtractor:
    """Lets a language model propose facts, and keeps those that the cited turns support.

    `skill` is a file that replaces the system prompt. `dump` is a folder to save every reply in, and
    `replay` one to read them from, with no model. `known_facts` caps the live facts shown; 0 shows none.
    `max_calls` and `max_tokens` cap all that this extractor ever spends, and `reply_tokens` one reply.
    """

    def __init__(
        self,
        llm: str | Sequence[str] | LLM | Chat | None = None,
        *,
        skill: str | os.PathLike[str] | None = None,
        dump: str | os.PathLike[str] | None = None,
        replay: str | os.PathLike[str] | None = None,
        known_facts: int = 120,
        window_chars: int = 12_000,
        reply_tokens: int = 2_048,
        max_calls: int | None = None,
        max_tokens: int | None = None,
    ) -> None:
        if replay is not None and dump is not None:
            raise InvalidInputError("Give dump or replay, not both: a replay has no new replies to save.")
        if replay is not None and not Path(replay).is_dir():
            raise InvalidInputError(f"There is no folder {replay} to replay; give one that dump= wrote.")
        self._window_chars = as_count(window_chars, "window_chars")
        self._reply_tokens = as_count(reply_tokens, "reply_tokens")
        if self._window_chars < MIN_WINDOW_CHARACTERS or not self._reply_tokens:
            raise InvalidInputError(
                f"window_chars must be {MIN_WINDOW_CHARACTERS} or more, and reply_tokens 1 or more."
            )
        self._source = require(load_llm(llm)) if replay is None else Path(replay)
        self._known_facts = as_count(known_facts, "known_facts")
        self._budget = Budget(max_calls, max_tokens)
        self._skill = _read_skill(skill)
        self._dump = None if dump is None else _dump_folder(Path(dump))
        self.last_raw_output: str | None = None

    def extract(self, excerpt: Excerpt, /) -> Extraction:
        """Read one window. The rest comes back as unread, and so does all of it after a failure."""
        if not excerpt.messages:
            return Extraction()
        if isinstance(self._source, Path):
            return self._replay(self._source, excerpt)
        known = []
        if self._known_facts:
            for fact in excerpt.known_facts(self._known_facts):
                known.append(Known(fact.subject, fact.predicate, fact.value))
        reading = _Reading(Window(excerpt, fitting(excerpt.messages, self._window_chars), known))
        try:
            self._read(self._source, reading)
            extraction = self._review(reading.window, reading.used)
        except ModelError as error:
            reading.used.clear()
            extraction = _left_unread(excerpt, str(error))
        if self._dump and reading.replies:
            try:
                dumps.save(self._dump, reading.window, reading.replies, reading.used)
            except OSError as error:
                extraction = _left_unread(excerpt, f"The dump cannot be written: {error}.")
        return replace(extraction, report=extraction.report + reading.dropped + reading.cost())

    def _replay(self, folder: Path, excerpt: Excerpt) -> Extraction:
        try:
            saved = dumps.load(folder, excerpt)
        except (OSError, InvalidInputError) as error:
            return _left_unread(excerpt, f"The dump cannot be read: {error}")
        if saved is None or any(reply.problem for reply in saved[1]):
            return _left_unread(
                excerpt, f"{folder} has no good reply for these messages; extract with a model."
            )
        window, replies = saved
        self.last_raw_output = replies[-1].raw
        return self._review(window, replies)

    def _review(self, window: Window, replies: Sequence[Reply]) -> Extraction:
        review = Review(window, self._skill)
        for reply in replies:
            review.take(reply)
        return replace(review.extraction(), report=review.report)

    def _read(self, chat: Chat, reading: _Reading) -> None:
        """Get a usable reply to each of the window's prompts. One that is cut off halves the window."""
        advice, failures = "", 0
        while prompts := reading.window.prompts(self._window_chars)[len(reading.used) :]:
            reply = self._ask(chat, prompts[0] + advice, reading)
            trial = Review(reading.window, self._skill)
            if trial.take(reply):
                reading.used.append(reply)
                advice, failures = "", 0
                continue
            reading.dropped += trial.report
            if reply.cut_off and reading.window.size > 1:
                reading.window = replace(reading.window, size=reading.window.size // 2)
                continue
            if reply.cut_off:
                advice, fault = _SHORTER, "was cut off; raise reply_tokens"
            else:
                advice, fault = _IN_FORM, "held no line about the turns"
            failures += 1
            if failures == TRIES:
                raise ModelError(
                    f"After {TRIES} tries, the reply of {reply.model} {fault}. Try another model."
                )

    def _ask(self, chat: Chat, prompt: str, reading: _Reading) -> Reply:
        # The skill comes first and never varies, so that a provider can cache it.
        messages = [{"role": "system", "content": self._skill}, {"role": "user", "content": prompt}]
        size, first = len(self._skill) + len(prompt), len(reading.replies)
        for reply in chat.attempts(
            messages, temperature=0, max_tokens=self._reply_tokens, before=lambda: self._budget.reserve(size)
        ):
            self._budget.settle(size, reply)
            reading.replies.append(reply)
            if not reply.failure:
                self.last_raw_output = reply.raw
        replies = reading.replies[first:]
        if not replies[-1].problem:
            return replies[-1]
        for reply in reversed(replies):
            if reply.cut_off:  # that model works, and may manage less
                return reply
        raise ModelError(explain(replies))


def _left_unread(excerpt: Excerpt, error: str) -> Extraction:
    return Extraction(unread=[message.id for message in excerpt.messages], error=error)


def _read_skill(path: str | os.PathLike[str] | None) -> str:
    if path is None:
        return (files(__package__) / "skill.md").read_text("utf-8")
    try:
        skill = Path(path).read_text("utf-8")
    except (OSError, ValueError) as error:
        raise InvalidInputError(f"The skill cannot be read ({error}); give a UTF-8 text file.") from None
    if not skill.strip():
        raise InvalidInputError(f"The skill {path} is empty; give a file that teaches the line language.")
    return skill


def _dump_folder(folder: Path) -> Path:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InvalidInputError(f"The dump folder cannot be made ({error}); give another.") from None
    return folder
