"""An embedding model behind an API, called through litellm."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from time import sleep

from kgmem.errors import ModelError
from kgmem.models.embedders import HOSTED_PREFIX, RefusedTextsError
from kgmem.models.failures import LONGEST_WAIT, Failure, backoff, failure_of
from kgmem.providers import import_litellm, keyless
from kgmem.text.chunks import split

BATCH = 64  # halved for a server that takes fewer
TIMEOUT_SECONDS = 60.0
RETRIES = 2

# litellm takes a text that starts like this for a picture or a file to fetch.
_LIKE_MEDIA = ("data:", "files/", "gs://", "s3://", "http://", "https://")
_PROBE = "size"


@dataclass(frozen=True, slots=True)
class _Purpose:
    is_query: bool
    rate_limit_retries: int
    longest_wait: float


_QUERY = _Purpose(True, RETRIES, 10.0)  # someone is waiting
_DOCUMENT = _Purpose(False, 7, LONGEST_WAIT)  # seven doubling waits outlast a limit that is set by the minute


class _NoRetries(int):
    """A zero that is true. litellm takes a plain one for unset, and its retries would multiply with ours."""

    def __bool__(self) -> bool:
        return True


class _CallError(ModelError):
    def __init__(self, embedder: str, failure: Failure) -> None:
        cause = failure.described(address="its address")
        if failure.timed_out:
            cause = f"timed out after {TIMEOUT_SECONDS:g} s; try again later"
        super().__init__(f"The embedder {embedder!r} {cause}.")
        self.failure = failure


class HostedEmbedder:
    """Takes its key and address from the provider's usual environment variables."""

    max_tokens = 512  # every common hosted model reads at least this much

    def __init__(self, name: str) -> None:
        self.name = name
        self._model = name.removeprefix(HOSTED_PREFIX)
        # litellm makes a request for each text to Amazon's own models, and one failure would lose them all.
        self._batch = 1 if "amazon." in self._model else BATCH

    @functools.cached_property
    def dimensions(self) -> int:
        return len(self._call([_PROBE], _DOCUMENT)[0])

    def embed_query(self, text: str) -> list[float]:
        return self._call(split(text, self)[:1], _QUERY)[0]

    def embed_documents(self, texts: Sequence[str]) -> list[list[float]]:
        outcomes = self._in_batches(texts)
        vectors: list[list[float] | None] = []
        refusal = None
        for outcome in outcomes:
            if isinstance(outcome, _CallError):
                refusal = outcome
                vectors.append(None)
            else:
                vectors.append(outcome)
        if refusal:
            message = f"The embedder {self.name!r} refused a text: {refusal.failure.detail.rstrip('.')}."
            raise RefusedTextsError(message, vectors) from refusal
        return [vector for vector in vectors if vector is not None]

    def _in_batches(self, texts: Sequence[str]) -> list[list[float] | _CallError]:
        outcomes: list[list[float] | _CallError] = []
        while batch := texts[len(outcomes) : len(outcomes) + self._batch]:
            try:
                outcomes += self._call(batch, _DOCUMENT)
            except _CallError as error:
                if not self._is_at_fault(batch, error.failure):
                    raise
                outcomes += self._in_halves(batch) if len(batch) > 1 else [error]
        return outcomes

    def _in_halves(self, batch: Sequence[str]) -> list[list[float] | _CallError]:
        half = (len(batch) + 1) // 2
        outcomes = self._in_batches(batch[:half]) + self._in_batches(batch[half:])
        if not any(isinstance(outcome, _CallError) for outcome in outcomes):
            self._batch = min(self._batch, half)  # no text was at fault, so their number was
        return outcomes

    def _is_at_fault(self, batch: Sequence[str], failure: Failure) -> bool:
        """Whether the model takes a short text, having failed on these. Servers word their limits freely."""
        if len(batch) == 1:
            suspect = failure.refused or failure.status == 500
        else:
            suspect = failure.refused or failure.timed_out or (failure.transient and not failure.unreachable)
        if not suspect or failure.wait > LONGEST_WAIT:
            return False
        try:
            self._request([_PROBE], is_query=False)
        except _CallError:
            return False
        return True

    def _call(self, texts: Sequence[str], purpose: _Purpose) -> list[list[float]]:
        failures, waited = 0, 0.0
        while True:
            try:
                return self._request(texts, is_query=purpose.is_query)
            except _CallError as error:
                failure = error.failure
                retries = purpose.rate_limit_retries if failure.rate_limited else RETRIES
                wait = max(failure.wait, backoff(failures))
                too_long = wait > purpose.longest_wait or waited + wait > 2 * purpose.longest_wait
                if not failure.transient or failures >= retries or too_long:
                    raise
            sleep(wait)
            failures, waited = failures + 1, waited + wait

    def _request(self, texts: Sequence[str], *, is_query: bool) -> list[list[float]]:
        try:
            reply = import_litellm().embedding(
                model=self._model,
                input=list(map(_as_plain_text, texts)),
                timeout=TIMEOUT_SECONDS,
                max_retries=_NoRetries(),
                **keyless(self._model),
                **_purpose_options(self._model, is_query),
            )
            rows = sorted(reply.data, key=lambda row: row["index"])
            vectors = [list(map(float, row["embedding"])) for row in rows]
        except Exception as error:  # litellm passes on the errors of many providers' libraries
            raise _CallError(self.name, failure_of(error)) from error
        if len(vectors) != len(texts):
            raise ModelError(
                f"The embedder {self.name!r} returned {len(vectors)} vectors for {len(texts)} texts. "
                "Check that it is an embedding model."
            )
        return vectors


def _as_plain_text(text: str) -> str:
    return f" {text}" if text.startswith(_LIKE_MEDIA) else text


def _purpose_options(model: str, is_query: bool) -> dict[str, str]:
    """How the provider is told a query from a document, if it asks to be."""
    provider = model.partition("/")[0]
    if provider in ("gemini", "vertex_ai") and "multimodal" not in model:
        name, query, document = "task_type", "RETRIEVAL_QUERY", "RETRIEVAL_DOCUMENT"
    elif provider == "cohere" or "cohere.embed" in model or model.startswith("embed-"):
        name, query, document = "input_type", "search_query", "search_document"
    elif provider == "voyage":
        name, query, document = "input_type", "query", "document"
    elif provider == "nvidia_nim":
        name, query, document = "input_type", "query", "passage"
    elif "amazon.nova" in model:
        name, query, document = "embeddingPurpose", "TEXT_RETRIEVAL", "GENERIC_INDEX"
    else:
        return {}
    return {name: query if is_query else document}
