"""What the MENTIONS arm adds on questions whose answer shares an entity, not words, with the question.

bridges.json is model-written. Each chain's turns go into different sessions, among look-alike turns that
use the questions' words, and the last turn of a chain is the answer. The same store is asked with the
`bridge` signal at its weight and at 0. Where LoCoMo is at hand, so is its first conversation.
"""

import itertools
import json
import random
import tempfile
from pathlib import Path
from statistics import mean

from benchmarks.common import LOCOMO, save, scratch_server
from kgmem import Memory, Message, Session
from kgmem.evaluation import metrics
from kgmem.evaluation.datasets import Dataset
from kgmem.recall import load_ranking

CASES = json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8"))

_OPENINGS = ["I read an article about", "We had a long chat about", "I keep wondering about"]
_TOPICS = """
office rents, learning an instrument, food allergies, gym prices, programming languages, the weather,
buying a car, bakery opening hours, what to study, who maintains old code, foreign currency, keeping a pet,
school fees, coaching a sport, open ports, signature dishes, where people are born, what companies make,
joining a choir, choosing a database, landlords, dentists, managers, neighbours, teachers, accountants"""


def sessions() -> list[Session]:
    pairs = itertools.product(_OPENINGS, " ".join(_TOPICS.split()).split(", "))
    others = [Message(text=f"{opening} {topic}.") for opening, topic in pairs]
    shuffle = random.Random(0).shuffle
    shuffle(others)
    groups = [others[start::20] for start in range(20)]
    for number, case in enumerate(CASES):
        for step, text in enumerate(case["chain"]):
            groups[(number + 7 * step) % 20].append(Message(id=f"{number}.{step}", text=text))
    for group in groups:
        shuffle(group)
    return [Session(id=f"s{number}", messages=group) for number, group in enumerate(groups)]


def answers_found(memory: Memory, limit: int) -> float:
    def found(number: int) -> bool:
        hits = memory.recall(CASES[number]["question"], limit=limit, scope="session")
        return f"{number}.{len(CASES[number]['chain']) - 1}" in [hit.id for hit in hits]

    return 100 * mean(map(found, range(len(CASES))))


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
    figures: dict[str, object] = {"questions": len(CASES)}
    with scratch_server() as server, tempfile.TemporaryDirectory() as folder:
        without = Path(folder, "without.json")
        without.write_text(json.dumps({"weights": {**load_ranking("fitted").weights, "bridge": 0}}))
        for name, ranking in (("with", "fitted"), ("without", without)):
            with Memory("bridges", extractor="none", ranking=ranking, **server) as memory:
                memory.ingest(sessions())
                result = {"at_5": answers_found(memory, 5), "at_10": answers_found(memory, 10)}
                if LOCOMO.exists():
                    result["locomo_at_10"] = locomo_recall(memory.for_namespace("bridges-locomo"))
                figures[name] = result
    save("bridges", figures)


if __name__ == "__main__":
    main()
