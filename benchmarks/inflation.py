"""A coding conversation and look-alike notes, buried in other talk: is its evidence still found?"""

import argparse
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks.common import LONGMEMEVAL, ROOT, save, scratch_server
from kgmem import Memory, Message, Session, formats
from kgmem.evaluation import metrics
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus, last_time
from kgmem.evaluation.retrieval import DEFAULT_BUDGET, RecallSetup, evaluate_recall
from kgmem.evaluation.summaries import summarise
from kgmem.text.tokens import count_tokens

CODING = ROOT / "benchmarks" / "data" / "coding.json"
TOKENS = 400_000
MARGIN = timedelta(days=30)  # other talk goes on this long before the conversation, and after it


def other_talk(path: Path, tokens: int) -> Iterator[Session]:
    """Sessions from the start of anything that kgmem can import, until they come to `tokens`."""
    for record in formats.read(path):
        if isinstance(record, Session) and record.messages:
            yield record
            tokens -= size(record.messages)
            if tokens <= 0:
                return
    raise SystemExit(f"{path} holds {tokens:,} tokens too few; give more talk, or lower --tokens.")


def bury(corpus: Corpus, talk: Sequence[Session]) -> Corpus:
    """The talk is spread evenly before, between and after the corpus's sessions. Questions come last."""
    times = [session.at for session in corpus.sessions if session.at]
    start, end = min(times) - MARGIN, max(times) + MARGIN
    sessions = list(corpus.sessions)
    for number, session in enumerate(talk, 1):
        id, at = f"other-{number}", start + (end - start) * number / len(talk)
        messages = [
            replace(m, id=f"{id}:{n}", at=at, session_id=id) for n, m in enumerate(session.messages, 1)
        ]
        sessions.append(Session(id=id, at=at, messages=tuple(messages)))
    sessions.sort(key=lambda session: session.at or start)
    questions = [replace(question, now=last_time(sessions)) for question in corpus.questions]
    return replace(corpus, sessions=sessions, questions=questions)


def latest_window(corpus: Corpus, tokens: int) -> dict[str, float]:
    """What keeping only the latest `tokens` holds of the evidence, and how many would hold it all."""
    reach, total = {}, 0
    for message in reversed([message for session in corpus.sessions for message in session.messages]):
        reach[message.id] = total = total + size([message])
    kept = [id for id, needed in reach.items() if needed <= tokens]
    return {
        "in_budget": 100 * fmean(metrics.recall(question.evidence, kept) for question in corpus.questions),
        "tokens_for_all": max(reach[id] for question in corpus.questions for id in question.evidence),
    }


def found(server: dict[str, Any], corpus: Corpus, knowledge_weight: float) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        weights = Path(folder, "weights.json")
        weights.write_text(json.dumps({"knowledge_weight": knowledge_weight}), encoding="utf-8")
        with Memory(**server, ranking=weights) as memory:
            run = evaluate_recall(memory, [corpus], RecallSetup())
    summary = summarise(run)
    if not run.finished:
        raise SystemExit(" ".join(summary["notes"]))
    return {
        "knowledge_weight": knowledge_weight,
        "in_budget": summary["scores"]["in_budget"]["mean"],
        "recall_at": summary["recall_at"],
        "knowledge_first": 100 * fmean(result.hits[:1] == (None,) for result in run.results),
        "missed": [result.question.id for result in run.results if result.scores()["in_budget"] < 1],
    }


def size(messages: Sequence[Message]) -> int:
    return sum(count_tokens(message.text) for message in messages if message.is_speech)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--talk", type=Path, default=LONGMEMEVAL, help="a file or folder that kgmem can import"
    )
    parser.add_argument(
        "--tokens", type=int, default=TOKENS, help="how much of it; only the default is saved"
    )
    options = parser.parse_args()
    if not options.talk.exists():
        raise SystemExit(f"There is no {options.talk}; give other talk with --talk.")
    (coding,) = Dataset(CODING)
    talk = list(other_talk(options.talk, options.tokens))
    buried = bury(coding, talk)
    with scratch_server() as server:
        figures = {
            "talk": options.talk.name,
            "talk_tokens": sum(size(session.messages) for session in talk),
            "conversation_tokens": sum(size(session.messages) for session in coding.sessions),
            "questions": len(coding.questions),
            "notes": len(coding.documents),
            "budget": DEFAULT_BUDGET,
            "alone": found(server, coding, 0.6),
            "buried": found(server, buried, 0.6),
            "buried_equal_weight": found(server, buried, 1.0),
            "latest_window": latest_window(buried, DEFAULT_BUDGET),
        }
    print(json.dumps(figures, indent=1))
    if options.tokens == TOKENS:
        save("inflation", figures)


if __name__ == "__main__":
    main()
