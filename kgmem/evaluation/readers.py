"""A run's LLM: a model, or files of prompts and replies. Both keep every reply."""

import hashlib
import json
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from kgmem.errors import ConflictError, InvalidInputError, ModelError
from kgmem.evaluation.questions import Question
from kgmem.evaluation.results import Call
from kgmem.evaluation.runs import Settings, append_line
from kgmem.evaluation.shapes import shaped, whole_records
from kgmem.formats import plain_files
from kgmem.models.llm import Chat, explain
from kgmem.protocols import Completion
from kgmem.text.tokens import count_tokens

MAX_DELAY = 3_600


class Reader(ABC):
    """What it holds is about the question that it last began."""

    def __init__(self, name: str, **settings: float) -> None:
        self.settings: Settings = {"reader": name, **settings}
        self.name = self.__name__ = name  # the client calls a function by its __name__
        self.begin(Question(id="", text="", category=""))

    def begin(self, question: Question) -> None:
        self.question = question
        self.calls: list[Call] = []
        self.failure: str | None = None
        self.warning: str | None = None
        self.waited = 0.0  # seconds of delay, which are not the model's time

    @abstractmethod
    def __call__(self, messages: list[dict[str, str]], /) -> Completion: ...

    def _fail(self, reason: str) -> ModelError:
        self.failure = reason
        return ModelError(reason)


class ModelReader(Reader):
    def __init__(
        self, chat: Chat, *, temperature: float = 0, max_tokens: int = 256, delay: float = 0
    ) -> None:
        if not 0 <= delay <= MAX_DELAY:
            raise InvalidInputError(f"The delay must be from 0 to {MAX_DELAY} seconds, not {delay}.")
        super().__init__(chat.name, temperature=temperature, max_tokens=max_tokens)
        self._chat, self._temperature, self._max_tokens, self._delay = chat, temperature, max_tokens, delay
        self._ready_at = 0.0
        chat.warm_up()

    def __call__(self, messages: list[dict[str, str]], /) -> Completion:
        wait = max(0.0, self._ready_at - time.monotonic())
        time.sleep(wait)
        self.waited += wait
        replies = list(
            self._chat.attempts(messages, temperature=self._temperature, max_tokens=self._max_tokens)
        )
        self._ready_at = time.monotonic() + self._delay
        for reply in replies:
            call = Call(
                model=reply.model,
                raw=reply.raw,
                failure=reply.problem,
                input_tokens=reply.input_tokens,
                output_tokens=reply.output_tokens,
            )
            self.calls.append(call)
        if replies[-1].problem:
            raise self._fail(explain(replies))
        return Completion(text=replies[-1].raw, finish_reason=replies[-1].finish_reason, model=self.name)


@dataclass(frozen=True)
class _Reply:
    id: str
    reply: str | None
    input_tokens: int | None = None
    output_tokens: int | None = None


class FileReader(Reader):
    """Takes each reply from `replies`, and writes the prompts that have none to `prompts`."""

    def __init__(self, name: str, *, prompts: Path | None = None, replies: Path | None = None) -> None:
        super().__init__(name)
        if prompts and prompts.exists():
            raise ConflictError(f"{prompts} exists. Remove it, or give another file for the prompts.")
        self._prompts = prompts
        self._replies = _read_replies(replies) if replies else {}
        self.written = 0

    def __call__(self, messages: list[dict[str, str]], /) -> Completion:
        # Hashed, since a question's own id can give its label away. The last part only detects a change.
        place = f"{_digest(self.question.id)}-{len(self.calls) + 1}"
        prompt_id = f"{place}-{_digest(json.dumps(messages))[:6]}"
        if (found := self._replies.get(place)) is None:
            if self._prompts:
                append_line(self._prompts, {"id": prompt_id, "messages": messages})
                self.written += 1
            raise self._fail(f"There is no reply to prompt {prompt_id}; add one to the replies.")
        if found.id != prompt_id:
            self.warning = (
                "Some replies are to prompts that have changed since, with the options or the store."
            )
        raw = found.reply or ""
        self.calls.append(
            Call(
                model=self.name,
                raw=raw,
                input_tokens=found.input_tokens or sum(count_tokens(m["content"]) for m in messages),
                output_tokens=found.output_tokens or count_tokens(raw),
            )
        )
        return Completion(text=raw, model=self.name)


def _read_replies(path: Path) -> dict[str, _Reply]:
    replies = {}
    for file in plain_files(path):
        for record in whole_records(file):
            try:
                reply = shaped(_Reply, record.value)
            except InvalidInputError as error:
                raise InvalidInputError(str(file.problem(error, record.where))) from None
            replies[reply.id.rpartition("-")[0]] = reply
    return replies


def _digest(text: str) -> str:
    return hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
