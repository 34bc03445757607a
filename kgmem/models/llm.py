"""Calls to a language model: an ordered list of litellm models, or the caller's own function."""

import inspect
import logging
import math
import os
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from time import monotonic, sleep, time
from typing import Any

from kgmem.errors import InvalidInputError, ModelError
from kgmem.protocols import LLM, Completion
from kgmem.settings import env
from kgmem.validation import as_count, as_name, clean

DEFAULT_TIMEOUT = 120.0
DEFAULT_RETRIES = 2
FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0

_TAG = "(?:think|thinking|thought|reasoning)"
# A block that was cut off has no end, and some chat templates open the block themselves.
_THINK_BLOCK = re.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL | re.IGNORECASE)
_THINK_END = re.compile(rf"</{_TAG}>", re.IGNORECASE)
_OPTION_NAMES = {"temperature": "temperature", "max_tokens": r"max_(\w+_)?tokens"}


@cache
def import_litellm() -> Any:
    """litellm, kept from fetching anything of its own, from reading `.env` and from printing."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its own deprecations, which a caller can do nothing about
        import litellm

    # Its response types are built on first use, and pydantic then warns about them.
    warnings.filterwarnings("ignore", "Items? .* on TypedDict class .* `ReadOnly` qualifier", UserWarning)
    vars(litellm).update(telemetry=False, suppress_debug_info=True, disable_hf_tokenizer_download=True)
    if not env("LITELLM_LOG"):
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # failures come back as ModelError
    return litellm


def without_reasoning(raw: str) -> str:
    return _THINK_END.split(_THINK_BLOCK.sub("", raw))[-1].strip()


@dataclass(frozen=True, kw_only=True, slots=True)
class Reply:
    """What one request brought: `raw` as the model wrote it, or a `failure`."""

    model: str
    raw: str = ""
    finish_reason: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    failure: str | None = None
    sent: bool = True  # false for a model that was passed over, having asked for a long wait

    @property
    def text(self) -> str:
        return without_reasoning(self.raw)

    @property
    def cut_off(self) -> bool:
        return self.finish_reason == "length"

    @property
    def problem(self) -> str | None:
        """Why it cannot be used, with the remedy."""
        if self.failure:
            return f"{self.model} {self.failure}"
        if self.text:
            return None
        if self.cut_off:
            return f"{self.model} used up its tokens before it wrote a reply; raise max_tokens"
        return f"{self.model} returned an empty reply; try again, or use another model"


@dataclass(slots=True)
class _Model:
    name: str
    api_base: str | None
    refused: frozenset[str] = frozenset()  # options that it has turned down
    busy_until: float = 0.0  # from its last Retry-After, on the monotonic clock

    def accepted(self, options: dict[str, Any]) -> dict[str, Any]:
        return {
            name: value for name, value in options.items() if value is not None and name not in self.refused
        }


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
        """One Reply for each request, up to the first usable one. `before` may raise to stop the next."""
        if self._function is not None:
            before()
            yield _call_function(self._function, self.name, messages)
        options = {"temperature": temperature, "max_tokens": max_tokens}
        for model in self._models:
            for reply in self._attempts_on(model, messages, options, before):
                yield reply
                if not reply.problem:
                    return

    def warm_up(self) -> None:
        """Pay for the import now, so that it does not count against a time limit."""
        if self._models:
            import_litellm()

    def _attempts_on(
        self,
        model: _Model,
        messages: list[dict[str, str]],
        options: dict[str, Any],
        before: Callable[[], None],
    ) -> Iterator[Reply]:
        self.warm_up()
        failures, backoff = 0, 0.0
        while failures <= self.retries:
            wait = max(backoff, model.busy_until - monotonic())
            if wait > LONGEST_WAIT:
                yield Reply(
                    model=model.name,
                    failure=f"is rate-limited for {wait:.0f} s more; try again then",
                    sent=False,
                )
                return
            before()
            sleep(wait)
            sent = model.accepted(options)
            try:
                reply = _call_litellm(model, messages, sent, self.timeout)
            except Exception as error:  # noqa: BLE001 - litellm's errors, and its providers', share no base
                model.busy_until = monotonic() + _retry_after(error)
                refused = _refused_options(error, sent)
                model.refused |= refused
                yield Reply(model=model.name, failure=_describe(error, self.timeout))
                if refused:
                    continue
                if not _is_transient(error):
                    return
                backoff = min(FIRST_WAIT * 2**failures, LONGEST_WAIT)
                failures += 1
            else:
                yield reply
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


def explain(replies: Sequence[Reply]) -> str:
    """What went wrong last with each model."""
    last = {reply.model: reply.problem for reply in replies if reply.problem}
    return f"The LLM gave no reply: {'. '.join(last.values())}."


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
    if model.api_base and model.name.startswith("openai/") and not env("OPENAI_API_KEY"):
        options = options | {"api_key": "none"}  # the client insists on one; a local server does not
    response = import_litellm().completion(
        model=model.name,
        messages=[dict(message) for message in messages],
        api_base=model.api_base,
        timeout=timeout,
        max_retries=0,  # the provider's retries would multiply with ours, and go uncounted
        **options,
    )
    choice, usage = response.choices[0], getattr(response, "usage", None)
    raw = choice.message.content or ""
    if reasoning := getattr(choice.message, "reasoning_content", None):
        raw = f"<think>{reasoning}</think>{raw}"
    return Reply(
        model=model.name,
        raw=clean(raw),
        finish_reason=choice.finish_reason,
        input_tokens=getattr(usage, "prompt_tokens", 0) or 0,
        output_tokens=getattr(usage, "completion_tokens", 0) or 0,
    )


def _refused_options(error: Exception, sent: dict[str, Any]) -> frozenset[str]:
    too_long = isinstance(error, import_litellm().ContextWindowExceededError)
    if too_long or getattr(error, "status_code", None) not in (400, 422):
        return frozenset()
    return frozenset(name for name in sent if re.search(_OPTION_NAMES[name], str(error), re.IGNORECASE))


def _is_transient(error: Exception) -> bool:
    """Whether asking again may help. A model that timed out would only take as long again."""
    status = getattr(error, "status_code", None)
    transient = isinstance(status, int) and (status in (409, 429) or status >= 500)
    return transient and not isinstance(error, import_litellm().Timeout)


def _retry_after(error: Exception) -> float:
    value = (getattr(error, "litellm_response_headers", None) or {}).get("retry-after", "0")
    try:
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
            return float(value)
        return parsedate_to_datetime(value).timestamp() - time()
    except (ValueError, OverflowError):
        return 0.0


def _describe(error: Exception, timeout: float) -> str:
    if isinstance(error, import_litellm().Timeout):
        return f"timed out after {timeout:g} s; raise KGMEM_LLM_TIMEOUT, or use a faster model"
    detail = clean(str(error).strip().partition("\n")[0][:300]) or type(error).__name__
    match getattr(error, "status_code", None):
        case 429:
            return f"is rate-limited ({detail}); try again later"
        case 401 | 403:
            return f"refused the key ({detail}); set the provider's API key"
        case 400 | 404 | 422:
            return f"refused the request ({detail}); check its provider/model name and its limits"
        case _:
            return f"failed ({detail}); check that it is running, and KGMEM_LLM_API_BASE"
