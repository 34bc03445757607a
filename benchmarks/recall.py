"""Evidence recall through the public client: the figures that the claims gate measures again."""

import argparse
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from unittest import mock

from benchmarks.common import LOCOMO, LONGMEMEVAL, ROOT, save, scratch_server
from kgmem import Memory
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus
from kgmem.evaluation.retrieval import DEFAULT_BUDGET, RecallSetup, evaluate_recall
from kgmem.evaluation.summaries import summarise
from kgmem.models.embedders import DEFAULT_EMBEDDER

EVERYDAY = ROOT / "benchmarks" / "data" / "everyday"
OTHER_SESSIONS = 6  # kept of each sampled haystack, beside those with evidence


def measure(server: dict[str, Any], budget: int, both_scopes: bool) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each set that is on this machine, always in this order, since the sets share one keyword index."""
    # One question is over a point in the small sets, so their figures must not rest on an optional model.
    with mock.patch.dict(os.environ, KGMEM_SPACY_MODEL="blank"), _open(server) as memory:
        yield "everyday", figures(memory, Dataset(EVERYDAY), RecallSetup(budget=budget))
        if LONGMEMEVAL.exists():
            yield "longmemeval_sample", figures(memory, _sample(), RecallSetup(budget=budget))
    if LOCOMO.exists():
        with _open(server) as memory:
            corpora = list(Dataset(LOCOMO))
            yield "locomo", figures(memory, corpora, RecallSetup(scope="session", budget=budget))
            if both_scopes:
                yield "locomo_default_scope", figures(memory, corpora, RecallSetup(budget=0))


def figures(memory: Memory, corpora: Iterable[Corpus], setup: RecallSetup) -> dict[str, Any]:
    run = evaluate_recall(memory, corpora, setup)
    summary = summarise(run)
    if not run.finished:
        raise SystemExit(" ".join(summary["notes"]))
    return {
        "questions": summary["questions"],
        **{name: score["mean"] for name, score in summary["scores"].items()},
        "low": summary["scores"]["recall"]["low"],
        "high": summary["scores"]["recall"]["high"],
        "categories": {name: scores["recall"]["mean"] for name, scores in summary["categories"].items()},
        "tokens": summary["tokens"]["context"],
        "search_ms": summary["search_ms"],
    }


def _sample() -> list[Corpus]:
    """The first question of each type, in a haystack cut down so that it embeds in seconds."""
    chosen: dict[str, Corpus] = {}
    for corpus in Dataset(LONGMEMEVAL):
        (question,) = corpus.questions
        if question.tests_recall and question.category not in chosen:
            needed = [s for s in corpus.sessions if any(m.id in question.evidence for m in s.messages)]
            others = [s for s in corpus.sessions if s not in needed][:OTHER_SESSIONS]
            kept = [s for s in corpus.sessions if s in needed or s in others]
            chosen[question.category] = replace(corpus, sessions=kept)
    return list(chosen.values())


def _open(server: dict[str, Any]) -> Memory:
    return Memory(**server, embedder=DEFAULT_EMBEDDER)


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    if not (LOCOMO.exists() and LONGMEMEVAL.exists()):
        raise SystemExit(f"The saved claims cover {LOCOMO} and {LONGMEMEVAL}; put both there first.")
    with scratch_server() as server:
        claims = dict(measure(server, DEFAULT_BUDGET, both_scopes=True))
    for name, claim in claims.items():
        print(f"{name}: recall@10 {claim['recall']:.1f} on {claim['questions']} questions")
    save("recall", claims)


if __name__ == "__main__":
    main()
