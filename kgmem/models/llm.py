"""Calls to a language model: an ordered list of litellm models, or the caller's own function."""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any

from kgmem.errors import InvalidInputError, ModelError
from kgmem.models.failures import LONGEST_WAIT, Failure, backoff, failure_of
from kgmem.models.replies import Reply, explain, without_reasoning
from kgmem.protocols import LLM, Completion
from kgmem.providers import import_litellm, keyless, listing
from kgmem.settings import env
from kgmem.validation import as_count, as_name, clean

__all__ = ["Chat", "Reply", "explain", "import_litellm", "load_llm", "require", "without_reasoning"]

DEFAULT_TIMEOUT = 120.0
DEFAULT_RETRIES = 2
THINKING_TOKENS = 25_000  # providers count thinking against the reply's limit, and bill only what is used

_OPTION_NAMES = {"temperature": "temperature", "max_tokens": r"max\w{0,20}tokens"}
_TOO_LONG = re.compile(r"context.(length|window|size|limit)|prompt is too long", re.IGNORECASE)


@dataclass(slots=True)
class _Model:
    """A model, and what its replies have taught about it."""

    name: str
    api_base: str | None
    thinks: bool = False
    refused: frozenset[str] = frozenset()  # options that it has turned down
    busy_until: float = 0.0  # from the last wait that it asked for, on the monotonic clock

    def options(self, temperature: float | None, max_tokens: int | None) -> dict[str, Any]:
        listed = listing(self.name)
        self.thinks = self.thinks or bool(listed.get("supports_reasoning"))
        if self.thinks and max_tokens:
            max_tokens += THINKING_TOKENS
            max_tokens = min(max_tokens, listed.get("max_output_tokens") or max_tokens)
        wanted = {"temperature": temperature, "max_tokens": max_tokens}
        return {
            name: wanted[name] for name in wanted if wanted[name] is not None and name not in self.refused
        }

    def learn_from_reply(self, reply: Reply, sent: dict[str, Any]) -> None:
        if "max_tokens" in sent and reply.crowded_out(sent["max_tokens"]):
            self.thinks = True

    def learn_from_failure(self, failure: Failure, sent: dict[str, Any]) -> None:
        self.busy_until = monotonic() + failure.wait
        if not failure.refused:
            return
        if failure.status == 413 or _TOO_LONG.search(failure.body):
            # A small window may have no place for the room to think. Otherwise the prompt is at fault.
            if self.thinks:
                self.refused |= {"max_tokens"}
            return
        for name in sent:
            if re.search(_OPTION_NAMES[name], failure.body, re.IGNORECASE):
                self.refused |= {name}


class Chat:
    """Asks each model in turn until one replies. No other model is ever called."""

    def __init__(
        self, llm: str | Sequence[str] | LLM, *, timeout: float | None = None, retries: int = DEFAULT_RETRIES
    ) -> None:
        if inspect.iscoroutinefunction(llm):
            raise InvalidInputError(
                "llm must be a plain function, not an async one: it runs in a worker thread."
            )
        self._function: LLM | None = None
        self._models: list[_Model] = []
        if callable(llm):
            self._function = llm
            self.name = str(getattr(llm, "__name__", type(llm).__name__))
        else:
            self._models = _models(llm)
            self.name = ", ".join(model.name for model in self._models)
        self.timeout = _seconds(timeout)
        self.retries = as_count(retries, "retries")

    def attempts(
        self,
        messages: list[dict[str, str]],
        *,
        temperature: float | None,
        max_tokens: int | None,
        before: Callable[[], None] = lambda: None,
    ) -> Iterator[Reply]:
        """One Reply for each request, up to the first usable one. `before` may raise to stop the next.

        `max_tokens` is for the reply itself: a model that thinks first gets room for that besides.
        """
        if self._function is not None:
            before()
            yield _call_function(self._function, self.name, messages)
        for model in self._models:
            for reply in self._attempts_on(model, messages, temperature, max_tokens, before):
                yield reply
                if not reply.problem:
                    return

    @property
    def thinks(self) -> bool:
        """Whether a model that has been asked is known to think before it replies."""
        return any(model.thinks for model in self._models)

    def warm_up(self) -> None:
        """Pay for the import now, so that it does not count against a time limit."""
        if self._models:
            import_litellm()

    def _attempts_on(
        self,
        model: _Model,
        messages: list[dict[str, str]],
        temperature: float | None,
        max_tokens: int | None,
        before: Callable[[], None],
    ) -> Iterator[Reply]:
        failures, pause = 0, 0.0
        while failures <= self.retries:
            before()
            wait = max(pause, model.busy_until - monotonic())
            if wait > LONGEST_WAIT:
                busy = f"is rate-limited for {wait:.0f} s more; try again then"
                yield Reply(model=model.name, failure=busy, sent=False)
                return
            sleep(wait)
            sent, pause = model.options(temperature, max_tokens), 0.0
            try:
                reply = _call_litellm(model, messages, sent, self.timeout)
            except Exception as error:  # noqa: BLE001 - litellm's errors, and its providers', share no base
                failure = failure_of(error)
                model.learn_from_failure(failure, sent)
                yield Reply(model=model.name, failure=_describe(failure, self.timeout), sent=failure.sent)
                if failure.transient:
                    pause, failures = backoff(failures), failures + 1
                    continue
            else:
                model.learn_from_reply(reply, sent)
                yield reply
            if model.options(temperature, max_tokens) == sent:  # nothing was learnt that could help
                return


def load_llm(spec: str | Sequence[str] | LLM | Chat | None) -> Chat | None:
    """The model that `spec` or KGMEM_LLM names, if any. Nothing is imported or called yet."""
    if spec is None:
        spec = env("KGMEM_LLM")
    if spec is None or isinstance(spec, Chat):
        return spec
    return Chat(spec)


def require(chat: Chat | None) -> Chat:
    if chat is None:
        raise ModelError(
            "No LLM is set. Set KGMEM_LLM to a litellm model such as ollama_chat/llama3.2, "
            "or pass a model's name or a function as llm=."
        )
    return chat


def _models(spec: object) -> list[_Model]:
    names = spec.split(",") if isinstance(spec, str) else spec
    if not isinstance(names, list | tuple) or not names:
        raise InvalidInputError(f"llm must be a model's name, a list of names or a function, not {spec!r}.")
    bases = (env("KGMEM_LLM_API_BASE") or "").split(",")
    if len(bases) == 1:
        bases *= len(names)
    if len(bases) != len(names):
        raise InvalidInputError(
            f"KGMEM_LLM_API_BASE has {len(bases)} addresses for {len(names)} models; give one, or one each."
        )
    models = []
    for name, base in zip(names, bases, strict=True):
        models.append(_Model(as_name(name, "A model's name").strip(), base.strip() or None))
    return models


def _seconds(timeout: float | None) -> float:
    value: float | str = env("KGMEM_LLM_TIMEOUT") or DEFAULT_TIMEOUT
    if timeout is not None:
        value = timeout
    try:
        if 0 < float(value) < math.inf:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise InvalidInputError(f"The LLM's timeout (KGMEM_LLM_TIMEOUT) must be seconds above 0, not {value!r}.")


def _call_function(function: LLM, name: str, messages: list[dict[str, str]]) -> Reply:
    try:
        result: object = function([dict(message) for message in messages])
    except Exception as error:  # noqa: BLE001 - the caller's function may raise anything
        return Reply(model=name, failure=clean(f"raised {type(error).__name__}: {error}"))
    if result is None or isinstance(result, str):
        result = Completion(text=result or "")
    if not isinstance(result, Completion):
        return Reply(model=name, failure=f"returned a {type(result).__name__}; return a str or a Completion")
    return Reply(
        model=result.model or name,
        raw=clean(result.text or ""),
        finish_reason=result.finish_reason,
        input_tokens=result.input_tokens,
        output_tokens=result.output_tokens,
    )


def _call_litellm(
    model: _Model, messages: list[dict[str, str]], options: dict[str, Any], timeout: float
) -> Reply:
    response = import_litellm().completion(
        # Through Ollama's other endpoint, litellm reports every reply as finished.
        model=re.sub("^ollama/", "ollama_chat/", model.name),
        messages=[dict(message) for message in messages],
        api_base=model.api_base,
        timeout=timeout,
        max_retries=0,  # the provider's retries would multiply with ours, and go uncounted
        **keyless(model.name, model.api_base),
        **options,
    )
    choice, usage = response.choices[0], getattr(response, "usage", None)
    raw = choice.message.content or ""
    if reasoning := getattr(choice.message, "reasoning_content", None):
        raw = f"<think>{reasoning}</think>{raw}"
    output_tokens = getattr(usage, "completion_tokens", 0) or 0
    return Reply(
        model=model.name,
        raw=clean(raw),
        finish_reason=_finish_reason(choice, at_limit=output_tokens == options.get("max_tokens")),
        input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        output_tokens=output_tokens,
    )


def _finish_reason(choice: Any, *, at_limit: bool) -> str:
    if getattr(choice.message, "refusal", None):
        return "refusal"
    if choice.finish_reason != "stop":
        return str(choice.finish_reason)
    if at_limit:  # some gateways say "stop" whatever happened
        return "length"
    extras = getattr(choice, "provider_specific_fields", None) or {}
    return str(extras.get("native_finish_reason", "stop"))


def _describe(failure: Failure, timeout: float) -> str:
    if failure.timed_out:
        return f"timed out after {timeout:g} s; raise KGMEM_LLM_TIMEOUT, or use a faster model"
    return failure.described(address="KGMEM_LLM_API_BASE")
