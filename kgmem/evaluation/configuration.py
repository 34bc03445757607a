"""All that decides a run's answers: what the client is opened with, and how it is asked."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Literal

from kgmem.errors import InvalidInputError
from kgmem.evaluation.answering import AnswerSetup, evaluate_answers
from kgmem.evaluation.jobs import Job
from kgmem.evaluation.questions import Corpus
from kgmem.evaluation.readers import ModelReader, Reader
from kgmem.evaluation.results import AnswerResult
from kgmem.evaluation.runs import Run
from kgmem.evaluation.shapes import shaped
from kgmem.extract.llm import LLMExtractor
from kgmem.memory import Memory
from kgmem.models.llm import load_llm, require
from kgmem.recall import load_ranking


@dataclass(frozen=True, kw_only=True, slots=True)
class Client:
    ranking: str = "fitted"
    extractor: Literal["rules", "llm", "none"] = "rules"
    llm: str | None = None  # several are separated by commas; None reads KGMEM_LLM

    def __post_init__(self) -> None:
        load_ranking(self.ranking)

    def open(self, reader: Reader | None = None, **server: Any) -> Memory:
        """The extractor gets the model itself, as a reader's replies are too short for it."""
        if self.extractor != "llm":
            return Memory(ranking=self.ranking, extractor=self.extractor, llm=reader, **server)
        return Memory(ranking=self.ranking, extractor=LLMExtractor(self.llm), llm=reader, **server)

    def labelled(self, job: Job, repeat: int = 1) -> Job:
        """Each repeat extracts anew where a model does it, since that is part of the noise."""
        if self.extractor != "llm":
            return replace(job, labels={**job.labels, "ranking": self.ranking})
        model = require(load_llm(self.llm)).name
        labels = {**job.labels, "ranking": self.ranking, "extractor_llm": model}
        return replace(job, labels=labels, variant=f"{model} {repeat}")


@dataclass(frozen=True, kw_only=True, slots=True)
class Sampling:
    temperature: float = 0
    max_tokens: int = 256

    def __post_init__(self) -> None:
        if not (0 <= self.temperature <= 100 and self.max_tokens >= 1):
            raise InvalidInputError("temperature must be from 0 to 100, and max_tokens 1 or more.")


@dataclass(frozen=True, slots=True)
class Configuration:
    client: Client
    setup: AnswerSetup
    sampling: Sampling

    @classmethod
    def parse(cls, assignments: Iterable[str]) -> "Configuration":
        """From words such as "extractor=llm" and "max-tokens=64". The last for a name counts."""
        parts: Sequence[Any] = (Client, AnswerSetup, Sampling)
        known = []
        for part in parts:
            for setting in fields(part):
                known.append(setting.name)
        given = {}
        for assignment in assignments:
            name, _, value = assignment.partition("=")
            name = name.replace("-", "_")
            if name not in known:
                raise InvalidInputError(
                    f"{name!r} is no setting. Write NAME=VALUE with one of {', '.join(known)}."
                )
            given[name] = value
        return cls(*(shaped(part, given) for part in parts))

    def model_reader(self, delay: float = 0) -> ModelReader:
        chat, sampling = require(load_llm(self.client.llm)), self.sampling
        return ModelReader(
            chat, temperature=sampling.temperature, max_tokens=sampling.max_tokens, delay=delay
        )

    def run(
        self, reader: Reader, corpora: Iterable[Corpus], job: Job, repeat: int = 1, **server: Any
    ) -> Run[AnswerResult]:
        with self.client.open(reader, **server) as memory:
            return evaluate_answers(memory, reader, corpora, self.setup, self.client.labelled(job, repeat))


def run_both(
    a: Configuration, b: Configuration, corpora: Iterable[Corpus], job: Job, repeats: int, delay: float = 0
) -> tuple[list[Run[AnswerResult]], list[Run[AnswerResult]]]:
    """The sides take turns, so that a model's drift hits both. Runs go to a/ and b/ under `job.out`."""
    sides = {"a": (a, a.model_reader(delay)), "b": (b, b.model_reader(delay))}
    done: dict[str, list[Run[AnswerResult]]] = {"a": [], "b": []}
    for repeat in range(1, repeats + 1):
        for name, (configuration, reader) in sides.items():
            out = job.out and Path(job.out, name, f"{repeat}.jsonl")
            done[name].append(configuration.run(reader, corpora, replace(job, out=out), repeat))
    return done["a"], done["b"]
