"""What a provider's failure means, read from the HTTP response beneath litellm's error.

litellm's own error is a poor witness: it calls a 504 a timeout, and may leave out the headers and the body.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from time import time
from typing import Any

from kgmem.validation import clean

FIRST_WAIT = 0.5
LONGEST_WAIT = 60.0

_NUMBER = r"\d{1,9}(?:\.\d+)?"
_RETRY_DELAY = re.compile(rf'"retryDelay":\s*"({_NUMBER})s"')
# OpenAI's code, the name of a Gemini quota, and Anthropic's words. Waiting a minute mends none of them.
_SPENT = re.compile(r'insufficient_quota|"quotaId":\s*"[^"]*PerDay|credit balance is too low')
_FILTERED = re.compile(r"content_filter|content_policy_violation|ContentPolicyViolation")
_DETAIL_CHARACTERS = 300


@dataclass(frozen=True, kw_only=True, slots=True)
class Failure:
    detail: str  # in the provider's words, on one line
    body: str = ""  # all that it said
    status: int | None = None  # None where nothing answered
    sent: bool = True  # false if litellm refused by itself
    timed_out: bool = False
    unreachable: bool = False
    spent: bool = False  # the account's credit or its day's quota
    filtered: bool = False
    final: bool = False  # the provider says not to ask again
    wait: float = 0.0  # the seconds that the provider asks for

    @property
    def rate_limited(self) -> bool:
        return self.status == 429 and not self.spent

    @property
    def refused(self) -> bool:
        """Whether it is the request that the provider objects to."""
        return self.status in (400, 413, 422) and not self.spent

    @property
    def transient(self) -> bool:
        """Whether asking again may help. A model that timed out would only take as long again."""
        if self.spent or self.final:
            return False
        if self.status is None:
            return self.unreachable
        return self.status in (408, 409, 429) or (self.status >= 500 and self.status != 501)

    def described(self, *, address: str) -> str:
        """The cause and the remedy, to follow a model's name. `address` names the setting that holds it."""
        if self.spent:
            return f"has used up its credit or quota ({self.detail}); check the account's billing and limits"
        if self.filtered:
            return f"was stopped by a content filter ({self.detail}); use another model"
        match self.status:
            case 429:
                return f"is rate-limited ({self.detail}); try again later"
            case 401 | 403:
                return f"refused the key ({self.detail}); set the provider's API key"
            case 400 | 404 | 413 | 422:
                return f"refused the request ({self.detail}); check its provider/model name and its limits"
            case None:
                return f"failed ({self.detail}); check that it is running, and {address}"
            case _:
                return f"answered with HTTP {self.status} ({self.detail}); try again later"


def failure_of(error: Exception) -> Failure:
    detail = _one_line(str(error)) or type(error).__name__
    if answered := _cause(error, "HTTPStatusError"):
        return _from_response(answered.response, detail)
    if _cause(error, "TimeoutException") and not _cause(error, "ConnectTimeout"):
        return Failure(detail=detail, timed_out=True)
    if _cause(error, "TransportError"):
        return Failure(detail=detail, unreachable=True)
    status = getattr(error, "status_code", None)
    if not isinstance(status, int) or type(error).__name__ == "APIConnectionError":
        status = None  # that is litellm's name, with a made-up 500, for any error that it does not know
    if "api_key" in detail.lower():
        status = 401  # the OpenAI client's complaint about a missing key arrives as a 500 too
    filtered = bool(_FILTERED.search(detail))
    sent = filtered or status not in (400, 401)
    return Failure(detail=detail, body=str(error), status=status, filtered=filtered, sent=sent)


def backoff(failures: int) -> float:
    """The wait after that many earlier failures, where the provider names none."""
    return min(FIRST_WAIT * 2.0**failures, LONGEST_WAIT)


def _cause(error: BaseException, class_name: str) -> Any:
    # By name, since providers' clients use httpx or httpx2, whose classes share nothing else.
    for cause in _chain(error):
        if any(base.__name__ == class_name for base in type(cause).__mro__):
            return cause
    return None


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _from_response(response: Any, fallback: str) -> Failure:
    try:
        body = response.text
    except RuntimeError:  # a stream that was never read
        body = fallback
    return Failure(
        detail=_one_line(_message(response)) or fallback,
        body=body,
        status=response.status_code,
        spent=response.status_code == 402 or bool(_SPENT.search(body)),
        filtered=bool(_FILTERED.search(body)),
        final=response.headers.get("x-should-retry") == "false",
        wait=_asked_wait(response.headers, body),
    )


def _message(response: Any) -> str:
    """The message of a JSON error, which may lie under `error`, in a list, or both."""
    try:
        found = response.json()
    except (ValueError, RuntimeError):
        return ""
    if isinstance(found, list) and found:
        found = found[0]
    for key in ("error", "message"):
        if isinstance(found, dict):
            found = found.get(key, found)
    return found if isinstance(found, str) else ""


def _asked_wait(headers: Mapping[str, str], body: str) -> float:
    if re.fullmatch(_NUMBER, milliseconds := headers.get("retry-after-ms", "")):
        return float(milliseconds) / 1000
    if re.fullmatch(_NUMBER, after := headers.get("retry-after", "")):
        return float(after)
    if delay := _RETRY_DELAY.search(body):
        return float(delay[1])
    try:
        return max(0.0, parsedate_to_datetime(after).timestamp() - time())
    except (ValueError, OverflowError):
        return 0.0


def _one_line(text: str) -> str:
    said = text.partition("Traceback (most recent call last)")[0]
    return clean(" ".join(said.split())[:_DETAIL_CHARACTERS])
