"""Sorts a model's saved steps into repeat, drift and progress.

python -m benchmarks.steps [FILE]            sort the steps in FILE, by default saved_steps.jsonl
python -m benchmarks.steps [FILE] --record   first fill FILE from the model in KGMEM_LLM

A line of FILE is {"model": ..., "question": ..., "replies": [the reply to each step, as written]}.
"""

import argparse
import json
import re
import uuid
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

from benchmarks.common import save, scratch_server
from kgmem import Context, Memory
from kgmem.answer.similarity import Similarity
from kgmem.answer.steps import read_step, wording
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.llm import load_llm, require, without_reasoning

SAVED = Path(__file__).with_name("saved_steps.jsonl")
SORTS = ("repeat", "drift", "progress")

SAID = [
    "Ana's brother is called Bo.",
    "Bo works at Brightmill.",
    "Brightmill has its offices in Ghent.",
    "Ilse paid 120 euros for a beehive.",
    "Ilse spent 45 euros on a smoker for her bees.",
    "Tavi's van is insured by Norhaven.",
    "Norhaven answers the phone from 9 to 5.",
]
QUESTIONS = [
    "In which city is the employer of Ana's brother?",
    "How much has Ilse spent on beekeeping?",
    "At what hours can Tavi call the insurer of the van?",
]

# Model-labelled. Every reply shares its frame with the others, which a careless parser takes for a repeat.
LABELLED = {
    "Which lockers does Nilo's club rent?": [
        ("```\nNOTE: Nilo is in the rowing club. [m1]\nSEARCH: rowing club locker\n```", "progress"),
        ("```\nNOTE: The club rents locker 214. [m1]\nSEARCH: club locker\n```", "progress"),
        ("```\nNOTE: The club rents locker 215. [m1]\nSEARCH: club locker\n```", "progress"),
        ("```\nNOTE: Locker 214 is rented by the club. [m1]\nSEARCH: club locker\n```", "repeat"),
        ("```\nNOTE: Saffron comes from crocuses. [m1]\nSEARCH: paella recipe\n```", "drift"),
    ],
    "Why did Oren's deploy fail?": [
        ("Let me see.\n**Note:** Oren's deploy stopped at the migration.\n**Search:** migration", "progress"),
        ("Let me see.\n**Note:** The migration timed out on a lock.\n**Search:** table lock", "progress"),
        ("Let me see.\n**Note:** A lock made the migration time out.\n**Search:** table lock", "repeat"),
        ("Let me see.\n**Note:** Her aunt sings in a choir.\n**Search:** choir concerts", "drift"),
    ],
    "Who is older, Mara or Ivo?": [
        ("<think>Look it up.</think>Mara was born in 1990.", "progress"),
        ("<think>Look it up.</think>Ivo was born in 1985.", "progress"),
        ("<think>Look it up.</think>Mara was born in 1990.", "repeat"),
    ],
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", nargs="?", type=Path, default=SAVED)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    if arguments.record:
        record(arguments.file)
    runs = [json.loads(line) for line in arguments.file.read_text("utf-8").splitlines()]
    similarity = Similarity(load_embedder(DEFAULT_EMBEDDER).embed_query)

    pairs = [
        (label, found)
        for question, steps in LABELLED.items()
        for (_, label), found in zip(
            steps, sort(question, [reply for reply, _ in steps], similarity), strict=True
        )
    ]
    false_repeats = sum(found == "repeat" != label for label, found in pairs)
    false_repeats += sum(made_alike_by_parsing(run["replies"]) for run in runs)
    if false_repeats:
        raise SystemExit(
            f"The parsing makes {false_repeats} false repeats, so its counts would mean nothing."
        )

    counts = Counter(found for run in runs for found in sort(run["question"], run["replies"], similarity))
    figures = {
        "model": ", ".join(sorted({run["model"] for run in runs})),
        "embedder": DEFAULT_EMBEDDER,
        "thresholds": {"unrelated": similarity.thresholds.unrelated, "repeat": similarity.thresholds.repeat},
        "check": {
            "steps": len(pairs),
            "agreed": sum(a == b for a, b in pairs),
            "false_repeats": false_repeats,
        },
        "questions": len(runs),
        "steps": counts.total(),
        **{name: counts[name] for name in SORTS},
    }
    print(figures)
    if arguments.file == SAVED:
        save("steps", figures)


def parsed(reply: str) -> str:
    nothing_shown = Context(text="", ids={}, items=0, characters=0, tokens=0)
    return wording(read_step(without_reasoning(reply), "", nothing_shown, []))


def made_alike_by_parsing(replies: Sequence[str]) -> int:
    """Pairs that the model worded differently and the parser reads as the same."""

    def words(reply: str) -> set[str]:
        return set(re.findall(r"\w+", re.sub(r"\bm\d+\b", "", without_reasoning(reply).casefold())))

    return sum(parsed(a) == parsed(b) and words(a) != words(b) for a, b in combinations(replies, 2))


def sort(question: str, replies: Sequence[str], similarity: Similarity) -> list[str]:
    """A step drifts when it is unrelated to the question and to every step that made progress."""
    texts, on_track, sorts = [parsed(reply) for reply in replies], [question], []
    for index, text in enumerate(texts):
        if similarity.repeated(text, texts[:index]) is not None:
            sorts.append("repeat")
        elif max(similarity(text, other) for other in on_track) <= similarity.thresholds.unrelated:
            sorts.append("drift")
        else:
            sorts.append("progress")
            on_track.append(text)
    return sorts


def record(file: Path) -> None:
    chat = require(load_llm(None))
    replies: list[str] = []

    def overheard(messages: list[dict[str, str]]) -> str:
        *_, reply = chat.attempts(messages, temperature=0, max_tokens=96)
        replies.append(reply.raw)
        return reply.raw

    runs = []
    with scratch_server() as server, Memory(f"steps-{uuid.uuid4().hex}", **server, llm=overheard) as memory:
        for number, text in enumerate(SAID):
            memory.add(text, session_id=str(number), at="2024-05-08")
        for question in QUESTIONS:
            replies.clear()
            answer = memory.answer(question, steps=4, limit=2, scope="session")
            print(question, answer.text)
            runs.append({"model": chat.name, "question": question, "replies": replies[: len(answer.steps)]})
        memory.forget(everything=True)
    file.write_text("".join(f"{json.dumps(run, ensure_ascii=False)}\n" for run in runs), "utf-8")


if __name__ == "__main__":
    main()
