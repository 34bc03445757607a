"""How many of a real model's lines the LLM extractor accepts, and whether those are right.

KGMEM_LLM=ollama_chat/smollm2 python -m benchmarks.llm_extraction [--dump FOLDER]

The sessions were written for this script, and their facts are model-labelled.
"""

import argparse
from datetime import UTC, datetime

from benchmarks.common import save
from kgmem import Claim, Excerpt, ExtractionReport, LLMExtractor, Message
from kgmem.models.llm import load_llm, require

SAID = datetime(2024, 9, 12, 10, tzinfo=UTC)

# The turns, user first and then in alternation, and each fact as its subject and a word of its value.
SESSIONS = [
    (["I live in Leeds and I work at Halden Press."], [("user", "leeds"), ("user", "halden")]),
    (
        ["Any dinner ideas? I'm allergic to peanuts.", "Try a lentil curry.", "Great, I love lentils."],
        [("user", "peanut"), ("user", "lentil")],
    ),
    (
        ["My sister Noor plays the cello.", "Do you play too?", "No, but I speak Dutch."],
        [("user", "noor"), ("noor", "cello"), ("user", "dutch")],
    ),
    (
        ["We use Postgres for billing.", "You probably like Redis too.", "I hate YAML, anyway."],
        [("user", "postgres"), ("user", "yaml")],
    ),
    (["If I won the lottery I would move to Lisbon.", "A fine city.", "ok thanks"], []),
    (["Ich wohne in Bremen und spiele Schach."], [("user", "bremen"), ("user", "schach")]),
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--dump", help="a folder to keep the replies in")
    chat = require(load_llm(None))
    extractor = LLMExtractor(chat, dump=parser.parse_args().dump, reply_tokens=256)
    report, accepted, right, found, pending = ExtractionReport(), 0, 0, 0, 0
    for number, (texts, labels) in enumerate(SESSIONS):
        turns = [
            Message(id=str(n), role="assistant" if n % 2 else "user", text=text, at=SAID)
            for n, text in enumerate(texts)
        ]
        result = extractor.extract(Excerpt(session_id=str(number), messages=turns))
        print(
            *((c.subject, c.predicate, c.value) for c in result.claims),
            *result.report.rejected_lines,
            sep="\n",
        )
        report += result.report
        accepted += len(result.claims)
        right += sum(any(matches(claim, label) for label in labels) for claim in result.claims)
        found += sum(any(matches(claim, label) for claim in result.claims) for label in labels)
        pending += bool(result.unread)
    lines = report.emitted + accepted
    figures = {
        "model": chat.name,
        "sessions": len(SESSIONS),
        "sessions_pending": pending,
        "calls": report.calls,
        "lines": lines,
        "parse_failed": report.parse_failed,
        "exec_failed": report.exec_failed,
        "accept_rate": 100 * (report.executed + accepted) / max(lines, 1),
        "facts": {
            "labelled": sum(len(labels) for _, labels in SESSIONS),
            "found": found,
            "accepted": accepted,
            "accepted_and_labelled": right,
        },
    }
    print(figures)
    save("llm_extraction", figures)


def matches(claim: Claim, label: tuple[str, str]) -> bool:
    return claim.subject.casefold() == label[0] and label[1] in claim.value.casefold()


if __name__ == "__main__":
    main()
