"""What `answer` adds to recall and the model's own time: the context, the prompt and the citations.

python -m benchmarks.answer_overhead [--runs 200]
"""

import argparse
import random
import time
import uuid
from statistics import median, quantiles

from benchmarks.common import save, scratch_server
from kgmem import Memory

TARGET_MS = 10
PEOPLE = ["Ilse", "Tavi", "Oren", "Nilo", "Mara"]
THINGS = ["kayak", "oboe", "greenhouse", "van", "telescope", "loom", "beehive", "kiln"]
PLACES = ["Ghent", "Porto", "Tartu", "Quito", "Oslo"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    choose = random.Random(0).choice

    def sentence() -> str:
        return (
            f"{choose(PEOPLE)} repaired the {choose(THINGS)} in {choose(PLACES)} for €{choose(range(999))}."
        )

    namespace = f"answer-overhead-{uuid.uuid4().hex}"
    # A model that takes no time leaves only kgmem's own.
    with scratch_server() as server, Memory(namespace, **server, llm=lambda _: "In Ghent [m1, m2]") as memory:
        for day in range(1, 21):
            turns = [
                {"role": "user", "content": f"{sentence()} {sentence()} {sentence()}"} for _ in range(20)
            ]
            memory.add(turns, session_id=f"s{day}", at=f"2024-05-{day:02}")
        questions = [f"Where did {choose(PEOPLE)} repair the {choose(THINGS)}?" for _ in range(runs)]
        figures = {f"limit_{limit}": measure(memory, questions, limit) for limit in (10, 60)}
        memory.forget(everything=True)
    print(figures)
    save("answer_overhead", {"runs": runs, "target_ms": TARGET_MS, **figures})


def measure(memory: Memory, questions: list[str], limit: int) -> dict[str, float]:
    memory.answer(questions[0], limit=limit)
    recall, added = [], []
    for question in questions:
        started = time.perf_counter()
        answer = memory.answer(question, limit=limit)
        total = 1000 * (time.perf_counter() - started)
        assert len(answer.citations) == 2
        recall.append(answer.timings.search_ms)
        added.append(total - answer.timings.search_ms)
    return {
        "recall_ms": median(recall),
        "added_ms": median(added),
        "added_p95_ms": quantiles(added, n=20)[-1],
        "added_over_recall": median(added) / median(recall),
    }


if __name__ == "__main__":
    main()
