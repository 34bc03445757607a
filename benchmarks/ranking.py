"""Recall on conversations that the weights were not fitted on, the baseline, and the ablation.

Each LoCoMo conversation, with every sixth LongMemEval question, is asked through the public client under
weights fitted on the rest. The ablation fits again without a group of signals, on the same candidates.
"""

import argparse
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from statistics import fmean
from typing import Any
from unittest import mock

from benchmarks.common import LOCOMO, LONGMEMEVAL, ROOT, save, scratch_server
from kgmem import Memory
from kgmem.evaluation import metrics
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.fitting import Example, examples_of, fit, write_ranking
from kgmem.evaluation.questions import Corpus
from kgmem.evaluation.retrieval import DEFAULT_BUDGET, hits_to_fill
from kgmem.models.embedders import DEFAULT_EMBEDDER
from kgmem.recall import Ranking, load_ranking
from kgmem.recall.rank import rank

K = 10
FOLDS = 6
# What the ablation leaves out, in turn. These are finer than the groups in which signals are shown.
LEFT_OUT = {
    "nothing": "",
    "exact_words": "coverage exact coverage_before session_coverage",
    "like_words": "like_words like_words_nearby answers_like_words",
    "vector": "vector",
    "neighbours": "like_words_nearby coverage_before answers_match answers_like_words next_turn "
    "two_turns_back echo",
    "session": "session_coverage session_focus crowded",
    "speaker": "speaker first_speaker role",
    "period": "said_in_period near_period about_period",
    "kind_of_answer": "asks has_question has_date has_names tells_which tells_when tells_how_many",
    "statements": "closer_statement tells_an_item",
    "bridge": "bridge",
    "latest": "latest",
}

Folds = Sequence[Sequence[Example]]


def namespace_of(corpus: str) -> str:
    return f"ranking-{corpus}"


def ingest(memory: Memory, corpora: Iterable[Corpus]) -> list[Corpus]:
    """The corpora that have a question with evidence, without their sessions, which are now stored."""
    stored = []
    for corpus in corpora:
        if any(question.tests_recall for question in corpus.questions):
            report = memory.for_namespace(namespace_of(corpus.name)).ingest(
                session for session in corpus.sessions if session.messages
            )
            if report.pending or report.rejected:
                raise SystemExit(f"{corpus.name} was not stored whole: {report}")
            stored.append(replace(corpus, sessions=()))
    return stored


def folds_of(memory: Memory, data: Sequence[Sequence[Corpus]], weights: Mapping[str, float]) -> Folds:
    folds: list[list[Example]] = [[] for _ in range(FOLDS)]
    for corpora in data:
        for number, corpus in enumerate(corpora):
            own = memory.for_namespace(namespace_of(corpus.name))
            folds[number % FOLDS] += examples_of(own, corpus, weights)
    return folds


def held_out(folds: Folds, start: Ranking) -> Iterator[tuple[Sequence[Example], Ranking]]:
    """Each fold, with a ranking fitted on the others."""
    for number, fold in enumerate(folds):
        others = list(chain(*folds[:number], *folds[number + 1 :]))
        yield fold, replace(start, weights=fit(others, start.weights))


def fitted_without(names: Iterable[str], corpora: Iterable[Corpus], folder: Path) -> dict[str, str]:
    """For each named corpus, a file of weights that were fitted on the others. No data is left stored."""
    start, examples = load_ranking("fitted"), []
    with scratch_server() as server, Memory(**server, embedder=DEFAULT_EMBEDDER) as memory:
        for corpus in ingest(memory, corpora):
            own = memory.for_namespace(namespace_of(corpus.name))
            examples += examples_of(own, corpus, start.weights)
            own.forget(everything=True)
    files = {}
    for number, name in enumerate(names):
        others = [example for example in examples if example.corpus != name]
        write_ranking(replace(start, weights=fit(others, start.weights)), path := folder / f"{number}.json")
        files[name] = str(path)
    return files


def ask(memory: Memory, example: Example, setting: str) -> float:
    own, question = memory.for_namespace(namespace_of(example.corpus)), example.question
    if setting == "context":
        hits = own.recall(
            question.text, limit=hits_to_fill(DEFAULT_BUDGET), scope="session", now=question.now
        )
        return metrics.recall(question.evidence, list(hits.context(max_tokens=DEFAULT_BUDGET).ids.values()))
    scope = "all" if setting == "default_scope" else "session"
    hits = own.recall(question.text, limit=K, scope=scope, now=question.now)
    return metrics.recall(question.evidence, [hit.id for hit in hits])


def recall_of(example: Example, ranking: Ranking) -> float:
    """What `ask` gives for scope="session", from the candidates at hand."""
    winners = rank(example.candidates, ranking, K).winners
    return metrics.recall(example.question.evidence, [example.candidates.rows[i].id for i in winners])


def summary(results: Sequence[tuple[Example, float]]) -> dict[str, Any]:
    values, by_category = [], defaultdict(list)
    for example, value in results:
        values.append(100 * value)
        by_category[example.question.category].append(100 * value)
    low, high = metrics.interval(values)
    categories = {name: fmean(own) for name, own in sorted(by_category.items())}
    return {"questions": len(values), "recall": fmean(values), "low": low, "high": high, **categories}


def by_set(results: Sequence[tuple[Example, float]], sets: Mapping[str, Sequence[Corpus]]) -> dict[str, Any]:
    figures = {}
    for name, corpora in sets.items():
        own = {corpus.name for corpus in corpora}
        figures[name] = summary([(example, value) for example, value in results if example.corpus in own])
    return figures


def ablation(folds: Folds, start: Ranking, sets: Mapping[str, Sequence[Corpus]]) -> dict[str, Any]:
    figures = {}
    for group, names in LEFT_OUT.items():
        rest = dict(start.weights)
        for name in names.split():
            del rest[name]
        results = []
        for fold, ranking in held_out(folds, replace(start, weights=rest)):
            results += [(example, recall_of(example, ranking)) for example in fold]
        figures[group] = by_set(results, sets)
    return figures


def through_client(server: dict[str, Any], folds: Folds, start: Ranking) -> dict[str, list[Any]]:
    results = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder:
        for fold, ranking in held_out(folds, start):
            write_ranking(ranking, path := Path(folder, "weights.json"))
            with Memory(**server, ranking=path) as fitted, Memory(**server, ranking="rrf") as baseline:
                clients = {"session": fitted, "default_scope": fitted, "context": fitted, "rrf": baseline}
                for setting, memory in clients.items():
                    results[setting] += [(example, ask(memory, example, setting)) for example in fold]
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="also fit on everything, into weights.json")
    parser.add_argument("--longmemeval", type=int, metavar="N", help="use only its first N questions")
    arguments, start = parser.parse_args(), load_ranking("fitted")
    with scratch_server() as server, Memory(**server, embedder=DEFAULT_EMBEDDER) as memory:
        sets = {"locomo": ingest(memory, Dataset(LOCOMO))}
        # Reading LongMemEval's millions of words for facts and with a trained pipeline is slow.
        with (
            mock.patch.dict(os.environ, KGMEM_SPACY_MODEL="blank"),
            Memory(**server, extractor="none") as lean,
        ):
            answerable = (corpus for corpus in Dataset(LONGMEMEVAL) if corpus.questions[0].tests_recall)
            sets["longmemeval"] = ingest(lean, islice(answerable, arguments.longmemeval))
        folds = folds_of(memory, list(sets.values()), start.weights)
        figures = {name: by_set(found, sets) for name, found in through_client(server, folds, start).items()}
    examples = list(chain(*folds))
    reach = [(each, each.is_evidence.sum() / len(each.question.evidence)) for each in examples]
    figures["candidates"] = by_set(reach, sets) | {"mean": fmean(len(each.is_evidence) for each in examples)}
    save("ranking", figures | {"without": ablation(folds, start, sets)})
    if arguments.write:
        fitted = replace(start, weights=fit(examples, start.weights))
        write_ranking(fitted, ROOT / "kgmem" / "recall" / "weights.json")


if __name__ == "__main__":
    main()
