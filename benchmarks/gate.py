"""Fits the decision whether anything in memory bears on a turn, and measures it on what it was not fitted on.

Each conversation is judged by weights fitted on the others, and on the unrelated turns that it is not asked.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from statistics import fmean
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.common import ROOT, save, scratch_server
from benchmarks.context_data import all_corpora, stored, unrelated_to
from kgmem import Memory, Message
from kgmem.context import gate
from kgmem.context.search import Found, Reader, request_for
from kgmem.context.turns import Turns
from kgmem.evaluation import metrics
from kgmem.evaluation.questions import Corpus
from kgmem.evaluation.retrieval import DEFAULT_BUDGET
from kgmem.models.embedders import DEFAULT_EMBEDDER
from kgmem.recall.prompt import CLOSING, Start, hits_context

FOLDS = 3
SILENT = 0.94  # the share of unrelated turns that the threshold is set to keep out


@dataclass(frozen=True)
class Case:
    size: str  # the set of memories
    kind: str
    fold: int
    is_related: bool
    features: Mapping[str, float] | None  # None if nothing was looked up, or nothing found
    passes: bool | None  # where the weights do not decide
    evidence: float  # the share that the context holds, if it passes
    hits: int = 0  # that it then shows, of a related turn


def what_is_always_there(memory: Memory, corpus: Corpus) -> Start:
    """It takes its part of the budget. Where people talk, the first to speak is the user."""
    if name := corpus.sessions[0].messages[0].speaker:
        memory.configure(user_name=name)
    always = memory.context("ok thanks", max_tokens=DEFAULT_BUDGET)
    return Start(always.text.removesuffix(CLOSING), always.ids) if always else Start()


def cases_of(memory: Memory, size: str, corpus: Corpus, fold: int) -> Iterator[Case]:
    reader = Reader(memory._backend, memory.namespace, (), memory._ranking)
    start = what_is_always_there(memory, corpus)

    def case(kind: str, text: str, evidence: Sequence[str] = (), now: datetime | None = None) -> Case:
        turns = Turns([Message(text=text)], None)
        request = request_for(turns, DEFAULT_BUDGET, now=now)
        if not request.query:
            return Case(size, kind, fold, bool(evidence), None, False, 0)
        found = Found(reader, request, turns, DEFAULT_BUDGET)
        passes, share, shown = gate.settled(found.candidates, found.ranked), 0.0, 0
        if evidence:
            hits = [hit for hit in found.hits() if hit.id not in start.ids.values()]
            context = hits_context(hits, max_tokens=DEFAULT_BUDGET, start=start)
            share, shown = (
                metrics.recall(evidence, list(context.ids.values())),
                context.items - len(start.ids),
            )
        features = gate.features(found.candidates, found.ranked) if found.ranked.winners else None
        return Case(size, kind, fold, bool(evidence), features, passes, share, shown)

    for question in corpus.questions:
        if question.tests_recall:
            yield case(question.category, question.text, question.evidence, question.now)
    for kind, text in unrelated_to(corpus)[fold::FOLDS]:
        yield case(kind, text)


def fit(cases: Sequence[Case]) -> dict[str, float]:
    """Each set of memories counts alike, and so do its related and its unrelated turns."""
    open_cases = [case for case in cases if case.features and case.passes is None]
    names = list(open_cases[0].features or ())
    values = np.array([list((case.features or {}).values()) for case in open_cases])
    groups = [(case.size, case.is_related) for case in open_cases]
    worth = np.array([len(groups) / groups.count(group) for group in groups]) / len(set(groups))
    model = LogisticRegression(C=3, max_iter=1000)
    model.fit(values, [case.is_related for case in open_cases], sample_weight=worth)
    weights = dict(zip(names, model.coef_[0].round(3).tolist(), strict=True)) | {"bias": 0.0}
    # Small talk is mostly settled without weights, and would make the threshold look better than it is.
    asked = [case for case in cases if not case.is_related and case.kind != "small talk"]
    return weights | {"bias": -round(float(np.quantile([strength(c, weights) for c in asked], SILENT)), 3)}


def strength(case: Case, weights: Mapping[str, float]) -> float:
    if case.passes is not None or not case.features:
        return 1e3 if case.passes else -1e3
    return gate.strength(case.features, weights)


def figures_of(judged: Sequence[tuple[Case, bool]]) -> dict[str, Any]:
    groups: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for case, passes in judged:
        for group in (groups["all"], groups[case.size]):
            if case.is_related:
                group["let_in"].append(passes)
                group["evidence"].append(passes * case.evidence)
                group["evidence_with_no_gate"].append(case.evidence)
            else:
                group["silent"].append(not passes)
        if not case.is_related:
            groups["silent"][case.kind.replace(" ", "_")].append(not passes)
        elif case.kind == "remark":
            groups["remarks"]["let_in"].append(passes)
    figures: dict[str, Any] = {}
    for name, group in groups.items():
        figures[name] = {measure: 100 * fmean(values) for measure, values in group.items()}
    figures["hits_shown"] = fmean(case.hits for case, passes in judged if case.is_related and passes)
    figures["related"], figures["unrelated"] = len(groups["all"]["let_in"]), len(groups["all"]["silent"])
    return figures


def like_min_score(cases: Sequence[Case], silent: float) -> dict[str, float]:
    """The `min_score` at which recall finds nothing for as many unrelated turns, and what it then lets in."""
    looked_up = [case for case in cases if case.kind != "small talk"]
    scores = np.array([(case.features or {}).get("score", 0) for case in looked_up])
    is_related = np.array([case.is_related for case in looked_up])
    floor = round(float(np.quantile(scores[~is_related], silent)), 2)
    return {
        "value": floor,
        "silent": 100 * (scores[~is_related] < floor).mean(),
        "let_in": 100 * (scores[is_related] >= floor).mean(),
    }


def collect(memory: Memory) -> list[Case]:
    cases: list[Case] = []
    for size, corpora in all_corpora().items():
        # A small memory is the beginning of a large one, and falls in its fold.
        for number, corpus in enumerate(corpora):
            cases += cases_of(stored(memory, corpus), size, corpus, number % FOLDS)
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="also fit on everything, into gate.json")
    arguments = parser.parse_args()
    with scratch_server() as server, Memory(**server, embedder=DEFAULT_EMBEDDER) as memory:
        cases = collect(memory)

    judged = []
    for fold in range(FOLDS):
        weights = fit([case for case in cases if case.fold != fold])
        judged += [(case, strength(case, weights) > 0) for case in cases if case.fold == fold]
    figures = figures_of(judged) | {"min_score": like_min_score(cases, SILENT)}
    print(json.dumps(figures, indent=1))
    save("gate", figures)
    if arguments.write:
        (ROOT / "kgmem" / "context" / "gate.json").write_text(json.dumps(fit(cases), indent=2) + "\n")


if __name__ == "__main__":
    main()
