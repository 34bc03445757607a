"""The whole path, from ingest to a scored answer, against the real model that KGMEM_LLM names."""

import argparse
from pathlib import Path

from benchmarks.common import LOCOMO, save, scratch_server
from kgmem import KgmemError
from kgmem.evaluation.configuration import Configuration
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.jobs import Job
from kgmem.evaluation.summaries import summarise
from kgmem.interfaces.cli.evaluate_views import answer_line
from kgmem.interfaces.cli.terminal import show

CONVERSATION = "conv-26"
QUESTIONS = 20
# Small, because a local model on a CPU spends its time on reading the prompt.
SETTINGS = ("budget=300", "max_tokens=48")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="the model's full name and quantisation, to stand beside its score")
    parser.add_argument("--out", type=Path, help="keep the run here, outside the repository, and resume it")
    options = parser.parse_args()
    configuration = Configuration.parse(SETTINGS)
    reader = configuration.model_reader()
    job = Job(limit=QUESTIONS, out=options.out, resume=True, on_result=lambda r: show(answer_line(r)))
    with scratch_server() as server:
        run = configuration.run(reader, Dataset(LOCOMO, [CONVERSATION]), job, **server)
    summary = summarise(run)
    kept = ("questions", "failures", "scores", "categories", "tokens", "search_ms", "answer_ms")
    save(
        "answers",
        {
            "model": options.model,
            "conversation": CONVERSATION,
            "budget": configuration.setup.budget,
            "cited": sum(bool(result.citations) for result in run.results),
            **{name: summary[name] for name in kept},
        },
    )


if __name__ == "__main__":
    try:
        main()
    except KgmemError as error:
        raise SystemExit(str(error)) from None
