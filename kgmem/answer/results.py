"""An answer, as callers see it."""

from dataclasses import dataclass

from kgmem.records import Hit


@dataclass(frozen=True, kw_only=True, slots=True)
class Usage:
    """The requests made, and the tokens that the model reported for them."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True, slots=True)
class Timings:
    """Milliseconds spent in recall, and in all that followed it."""

    search_ms: float = 0.0
    answer_ms: float = 0.0


@dataclass(frozen=True, kw_only=True, slots=True)
class Step:
    """One look-up, and what the model made of it."""

    query: str
    note: str
    evidence: tuple[Hit, ...] = ()
    calculations: tuple[str, ...] = ()  # each with its exact result, or why it was refused
    next_query: str | None = None
    repeats: int | None = None  # the index of the earlier step that it says again


@dataclass(frozen=True, kw_only=True, slots=True)
class Answer:
    """A short answer or exactly "unanswerable", with the items that the reader both saw and named."""

    text: str
    citations: tuple[Hit, ...] = ()
    usage: Usage = Usage()
    timings: Timings = Timings()
    kind: str = "single-hop"  # the hint that the reader was given
    cut_off: bool = False  # whether `text` stopped at max_tokens
    steps: tuple[Step, ...] = ()  # every step taken
    path: tuple[Step, ...] = ()  # those that the answer was written from

    def __str__(self) -> str:
        return self.text
