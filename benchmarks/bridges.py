"""Two-step questions: the answer shares a name, and few words, with the turn that the question matches.

data/bridges/ has two sets. The `bridge` signal was tuned on one, and the figures are of the other. A set's
turns are scattered over the conversations of data/talk/, with the two of a question in different sessions.
Each is asked with the signal at its weight and at 0. Where LoCoMo is at hand, so is its first conversation.
"""

import json
import random
import tempfile
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import mean
from typing import Any, NamedTuple

from benchmarks.common import LOCOMO, ROOT, save, scratch_server
from benchmarks.statements_data import talk
from kgmem import Memory, Message, Session
from kgmem.evaluation import metrics
from kgmem.evaluation.datasets import Dataset
from kgmem.recall import load_ranking

FILLER_TURNS = 700
REPLIES = [
    "Good to know.",
    "Thanks for telling me.",
    "Noted. Anything else?",
    "I see.",
    "I'll remember that.",
]


class Case(NamedTuple):
    question: str
    first: str
    answer: str


def cases_of(name: str) -> list[Case]:
    lines = (ROOT / "benchmarks" / "data" / "bridges" / f"{name}.txt").read_text("utf-8").splitlines()
    return [Case(*line.split(" | ")) for line in lines if not line.startswith("#")]


def sessions(name: str) -> list[Session]:
    chance = random.Random(name)
    conversations = [each for each in talk(test=False) if each.source != "instructions"]
    chance.shuffle(conversations)
    groups: list[list[list[Message]]] = []
    while sum(map(len, groups)) < FILLER_TURNS:
        groups.append([[replace(message, id=None)] for message in conversations.pop().messages])
    for number, case in enumerate(cases_of(name)):
        for step, group in zip(("first", "answer"), chance.sample(groups, 2), strict=True):
            said = Message(id=f"{number}.{step}", text=getattr(case, step))
            reply = Message(text=chance.choice(REPLIES), role="assistant")
            group.insert(chance.randrange(0, len(group) + 1, 2), [said, reply])
    return [Session(id=f"s{number}", messages=[*chain(*group)]) for number, group in enumerate(groups)]


def answers_found(memory: Memory, name: str) -> dict[str, float]:
    found: dict[str, list[bool]] = {"at_5": [], "at_10": [], "both_at_10": []}
    for number, case in enumerate(cases_of(name)):
        ids = [hit.id for hit in memory.recall(case.question)]
        found["at_5"].append(f"{number}.answer" in ids[:5])
        found["at_10"].append(f"{number}.answer" in ids)
        found["both_at_10"].append(f"{number}.answer" in ids and f"{number}.first" in ids)
    return {measure: 100 * mean(values) for measure, values in found.items()}


def locomo_recall(memory: Memory) -> float:
    corpus = next(iter(Dataset(LOCOMO)))
    memory.ingest(corpus.sessions)
    found = []
    for question in corpus.questions:
        if question.tests_recall:
            hits = memory.recall(question.text, scope="session")
            found.append(metrics.recall(question.evidence, [hit.id for hit in hits]))
    return 100 * mean(found)


def main() -> None:
    figures: dict[str, Any] = {"questions": len(cases_of("held_out"))}
    with scratch_server() as server, tempfile.TemporaryDirectory() as folder:
        without = Path(folder, "without.json")
        without.write_text(json.dumps({"weights": {**load_ranking("fitted").weights, "bridge": 0}}))
        for setting, ranking in (("with", "fitted"), ("without", without)):
            with Memory("bridges-held_out", ranking=ranking, **server) as memory:
                fitting = memory.for_namespace("bridges-fitting")
                memory.ingest(sessions("held_out"))
                fitting.ingest(sessions("fitting"))
                figures[setting] = answers_found(memory, "held_out")
                figures[setting]["fitting_at_10"] = answers_found(fitting, "fitting")["at_10"]
                if LOCOMO.exists():
                    figures[setting]["locomo_at_10"] = locomo_recall(memory.for_namespace("bridges-locomo"))
    save("bridges", figures)


if __name__ == "__main__":
    main()
