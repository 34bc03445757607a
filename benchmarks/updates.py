"""Whether recall puts a newer value above an older one, and how many guessed UPDATES links are right.

    python -m benchmarks.updates

data/updates.jsonl has model-labelled chats that are dense with numbers. A turn's `thing` says what it gives a
value for, and a link is right if it joins two turns about one thing. LongMemEval's knowledge updates are
asked of their evidence sessions. The rules were tuned on all of those, and on the chats but for `held_out`.
"""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from benchmarks.common import ROOT, SHARED_DATA, save, scratch_server
from benchmarks.statements import share
from kgmem import Hit, Memory, Message, Session

START = datetime(2024, 1, 1, tzinfo=UTC)
HELD_OUT_CHATS = "bride commuter driver freelancer homelab homeowner manager seller student"


@dataclass
class Case:
    name: str
    source: str
    is_tuning: bool
    sessions: list[Session] = field(default_factory=list)
    turns: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by thing, oldest first
    questions: list[tuple[str, str, str]] = field(default_factory=list)  # "now" or "before", thing, text


def chats() -> Iterator[Case]:
    for line in (ROOT / "benchmarks" / "data" / "updates.jsonl").read_text(encoding="utf-8").splitlines():
        chat = json.loads(line)
        case = Case(chat["id"], "chats", chat["id"] not in HELD_OUT_CHATS.split())
        for number, turn in enumerate(chat["turns"]):
            message = Message(text=turn["text"], id=f"m{number}", at=START + timedelta(turn["day"]))
            case.sessions.append(Session(id=f"s{number}", messages=[message]))
            if "thing" in turn:
                case.turns[turn["thing"]].append(message.id)
        for question in chat["questions"]:
            for when in ("now", "before"):
                case.questions.append((when, question["thing"], question[when]))
        yield case


def longmemeval() -> Iterator[Case]:
    """Questions with evidence in one session have nothing to put in order."""
    records = json.loads(gzip.decompress((SHARED_DATA / "longmemeval-facts-dev.json.gz").read_bytes()))
    records = [record for record in records if record["question_type"] == "knowledge-update"]
    for record in records:
        case = Case(record["question_id"], "longmemeval", is_tuning=True)
        dated = sorted(zip(record["haystack_dates"], record["haystack_sessions"]), key=lambda pair: pair[0])  # noqa: B905
        for number, (date, turns) in enumerate(dated):
            at = datetime.strptime(date, "%Y/%m/%d (%a) %H:%M").replace(tzinfo=UTC)
            messages, evidence = [], []
            for turn in turns:
                id = f"m{number}-{len(messages)}"
                messages.append(Message(text=turn["content"], id=id, role=turn["role"], at=at))
                if turn.get("has_answer"):
                    evidence.append(id)
            case.sessions.append(Session(id=f"s{number}", messages=messages))
            case.turns["answer"] += evidence[:1]
        case.questions.append(
            ("before" if "previous" in record["question"] else "now", "answer", record["question"])
        )
        if len(case.turns["answer"]) > 1:
            yield case


def turns_in_order(memory: Memory, hits: Sequence[Hit]) -> list[str]:
    """The turns that the hits are, or were drawn from."""
    sources = {fact.id: fact.sources for fact in memory.facts()}
    turns: list[str] = []
    for hit in hits:
        turns += sources.get(hit.id, [hit.id])
    return turns


def meant_turns(when: str, question: str, turns: Sequence[str]) -> Sequence[str]:
    if when == "now":
        return turns[-1:]
    return turns[:1] if "at first" in question else turns[-2:-1]


def outcomes_of(memory: Memory, case: Case) -> Iterator[tuple[str, bool]]:
    for when, thing, question in case.questions:
        order = turns_in_order(memory, memory.recall(question))
        meant = meant_turns(when, question, case.turns[thing])
        versions = [turn for turn in order if turn in case.turns[thing]]
        yield f"{when}_above_the_other_values", bool(versions) and versions[0] in meant
        yield f"{when}_is_the_first_hit", bool(order) and order[0] in meant

    facts = {fact.id: fact for fact in memory.facts()}
    links = set()
    for fact in facts.values():
        if fact.updated_by:
            links.add((fact.sources[-1], facts[fact.updated_by].sources[-1]))
    for turns in case.turns.values():
        for pair in pairwise(turns):
            yield "updates_linked", pair in links
    if case.source == "chats":  # LongMemEval labels only the update that it asks about
        for link in links:
            yield "links_right", any(set(link) <= set(turns) for turns in case.turns.values())


def measure(client: Memory, cases: Sequence[Case]) -> dict[str, Any]:
    outcomes = defaultdict(list)
    for case in cases:
        memory = client.for_namespace(f"{client.namespace}-{case.name}")
        memory.ingest(case.sessions)
        for name, outcome in outcomes_of(memory, case):
            outcomes["tuning" if case.is_tuning else "held_out", case.source, name].append(outcome)
        memory.forget(everything=True)
    figures: dict[str, Any] = {"labels": "model-labelled, but for LongMemEval's"}
    for (part, source, name), own in sorted(outcomes.items()):
        figures.setdefault(part, {}).setdefault(source, {})[name] = share(own)
    return figures


def main() -> None:
    with scratch_server() as server, Memory("updates", **server) as client:
        save("updates", measure(client, [*chats(), *longmemeval()]))


if __name__ == "__main__":
    main()
