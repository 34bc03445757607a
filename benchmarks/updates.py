"""Whether recall puts a newer value above an older one, and how many guessed UPDATES links are right.

    python -m benchmarks.updates

data/updates.jsonl has model-labelled short chats that are dense with numbers. A turn's `thing` says what it
gives a value for, and a link is right if it joins two turns about one thing. Those chats and LongMemEval's
knowledge updates, asked of their evidence sessions, were tuned on. data/updates_held_out.jsonl was not: it
has more such chats, and chats of long turns that give a value in passing.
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


@dataclass
class Case:
    name: str
    source: str
    is_tuning: bool
    sessions: list[Session] = field(default_factory=list)
    turns: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # by thing, oldest first
    questions: list[tuple[str, str, str]] = field(default_factory=list)  # "now" or "before", thing, text


def chats(file: str, *, is_tuning: bool) -> Iterator[Case]:
    for line in (ROOT / "benchmarks" / "data" / file).read_text(encoding="utf-8").splitlines():
        chat = json.loads(line)
        case = Case(chat["id"], chat.get("style", "short"), is_tuning)
        by_day = defaultdict(list)
        for number, turn in enumerate(chat["turns"]):
            id, at = f"m{number}", START + timedelta(turn["day"])
            by_day[turn["day"]].append(
                Message(text=turn["text"], id=id, role=turn.get("role", "user"), at=at)
            )
            if "thing" in turn:
                case.turns[turn["thing"]].append(id)
        for day, messages in by_day.items():
            case.sessions.append(Session(id=f"s{day}", messages=messages))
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
        question = record["question"]
        asks_before = "previous" in question and not question.endswith("now?")
        case.questions.append(("before" if asks_before else "now", "answer", question))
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
    if any(words in question for words in ("at first", "originally", "initially")):
        return turns[:1]
    return turns[-2:-1]


def is_first_if_unchanged(memory: Memory, question: str, turns: Sequence[str]) -> bool:
    """The counterweight: with the later values left out, no look-alike may pass for an update."""
    later = set(turns[1:])
    drawn = [fact.id for fact in memory.facts() if later.intersection(fact.sources)]
    order = turns_in_order(memory, memory.recall(question, exclude=[*later, *drawn]))
    return order[:1] == turns[:1]


def outcomes_of(memory: Memory, case: Case) -> Iterator[tuple[str, bool]]:
    for when, thing, question in case.questions:
        order = turns_in_order(memory, memory.recall(question))
        meant = meant_turns(when, question, case.turns[thing])
        versions = [turn for turn in order if turn in case.turns[thing]]
        yield f"{when}_above_the_other_values", bool(versions) and versions[0] in meant
        yield f"{when}_is_the_first_hit", bool(order) and order[0] in meant
        if when == "now":
            yield "first_hit_if_unchanged", is_first_if_unchanged(memory, question, case.turns[thing])

    facts = {fact.id: fact for fact in memory.facts()}
    links = set()
    for fact in facts.values():
        if fact.updated_by:
            links.add((fact.sources[-1], facts[fact.updated_by].sources[-1]))
    for turns in case.turns.values():
        for pair in pairwise(turns):
            yield "updates_linked", pair in links
    if case.source != "longmemeval":  # LongMemEval labels only the update that it asks about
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
        tuning = [*chats("updates.jsonl", is_tuning=True), *longmemeval()]
        save("updates", measure(client, [*tuning, *chats("updates_held_out.jsonl", is_tuning=False)]))


if __name__ == "__main__":
    main()
