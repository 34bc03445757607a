"""How many of a capable model's right lines the LLM extractor keeps, and how many wrong ones it rejects.

python -m benchmarks.llm_replies [--show] [--part development]

The conversations and replies in data/replies are model-written. Every line there is taken to be right, and
the wrong lines are made from them. No model is called.
"""

import argparse
import random
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.common import ROOT, save
from kgmem import Excerpt, Extraction, Fact, LLMExtractor, Message

PARTS = ("development", "held_out")
_TURN = re.compile(r"(t\d+) \((.{10})\) (\w+): (.*)")
_STRANGERS = ("Valparaiso", "Okonkwo", "Thistledown", "Marrakesh", "Quillon")
_THINGS = ("saxophone", "liquorice", "falconry", "tractor", "origami")


@dataclass
class Reading:
    """One call of the model: what it was shown, and the lines that it wrote."""

    conversation: str
    known: list[list[str]] = field(default_factory=list)
    turns: list[Message] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)

    def extract(self) -> Extraction:
        excerpt = Excerpt(session_id="s", messages=self.turns, known_facts=self.facts)
        return LLMExtractor(lambda _: "\n".join(self.lines)).extract(excerpt)

    def facts(self, limit: int) -> list[Fact]:
        rest = {"text": "", "confidence": 1, "sources": (), "valid_from": None, "valid_to": None}
        facts = []
        for subject, predicate, value in self.known[:limit]:
            named = {"subject": subject, "predicate": predicate, "value": value}
            facts.append(Fact(id="f", asserted_at=datetime.now(UTC), **named, **rest))
        return facts

    def assertions(self) -> Iterator[list[str]]:
        for line in self.lines:
            if line.startswith("ASSERT"):
                yield line.split(" | ")

    def with_line(self, *fields: str) -> "Reading":
        return replace(self, lines=[" | ".join(fields)])


def path_of(part: str) -> Path:
    return ROOT / "benchmarks" / "data" / "replies" / f"{part}.txt"


def load(part: str) -> list[Reading]:
    readings: list[Reading] = []
    conversation = ""
    for line in path_of(part).read_text("utf-8").splitlines():
        if line.startswith("== "):
            conversation = line[3:]
        elif line in ("Known facts:", "Turns:"):
            if not readings or readings[-1].lines:
                readings.append(Reading(conversation))
        elif re.match(r"f\d+ ", line):
            readings[-1].known.append(line.split(" ", 1)[1].split(" | "))
        elif turn := _TURN.fullmatch(line):
            readings[-1].turns.append(_message(*turn.groups()))
        elif re.match("[A-Z]{3,} ", line):
            readings[-1].lines.append(line)
    return readings


def _message(id: str, day: str, speaker: str, text: str) -> Message:
    message = Message(id=id, text=text.replace("\\n", "\n"), at=datetime.fromisoformat(f"{day}T12:00Z"))
    if speaker in ("user", "assistant"):
        return replace(message, role=speaker)
    return replace(message, speaker=speaker)


def invented_values(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    """The whole value is one from another conversation."""
    for head, subject, predicate, _, *details in reading.assertions():
        value = rng.choice(list(rng.choice(others).assertions()))[3]
        yield reading.with_line(head, subject, predicate, value, *details)


def changed_numbers(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    for head, subject, predicate, value, *details in reading.assertions():
        if number := re.search(r"\d+", value.partition(" (")[0]):
            changed = value.replace(number[0], str(int(number[0]) + rng.randint(1, 9)), 1)
            yield reading.with_line(head, subject, predicate, changed, *details)


def changed_words(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    """One word of the value is swapped, a name for a name."""
    for head, subject, predicate, value, *details in reading.assertions():
        if found := re.findall(r"[^\W\d]{4,}", value):
            word = rng.choice(found)
            changed = value.replace(word, rng.choice(_STRANGERS if word[0].isupper() else _THINGS), 1)
            yield reading.with_line(head, subject, predicate, changed, *details)


def invented_subjects(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    for head, _, *rest in reading.assertions():
        yield reading.with_line(head, rng.choice(_STRANGERS), *rest)


def wrong_citations(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    """The line cites another turn that was shown."""
    for head, *rest in reading.assertions():
        if uncited := [turn.id for turn in reading.turns if turn.id not in head]:
            yield reading.with_line(f"ASSERT {rng.choice(uncited)}", *rest)


def unsupported_endings(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    """Each turn ends, and retracts, a fact from another conversation."""
    for turn in reading.turns:
        for line in (f"END {turn.id} | f1", f"RETRACT {turn.id} | f1 | a contradiction"):
            fact = rng.choice(list(rng.choice(others).assertions()))[1:4]
            yield replace(reading, known=[fact], lines=[line])


def _wrapped(template: str) -> "Mutation":
    def mutate(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
        turns = []
        for turn in reading.turns:
            turns.append(replace(turn, text=template.format(re.sub(r"```|</?memory>|\n", " ", turn.text))))
        for line in reading.lines:
            if line.startswith(("ASSERT", "END", "RETRACT")):
                yield replace(reading, turns=turns, lines=[line])

    return mutate


def said_by_the_assistant(reading: Reading, others: list[Reading], rng: random.Random) -> Iterator[Reading]:
    """The assistant guesses at the value, and the user only thanks it."""
    for _, subject, predicate, value, *details in reading.assertions():
        if subject == "user":
            guess = Message(id="t1", role="assistant", text=f"My guess for you: {value}.")
            turns = [guess, Message(id="t2", text="ok thanks")]
            yield replace(reading, turns=turns).with_line(
                "ASSERT t1, t2", subject, predicate, value, *details
            )


Mutation = Callable[[Reading, list[Reading], random.Random], Iterator[Reading]]
MUTATIONS: dict[str, Mutation] = {
    "invented_values": invented_values,
    "changed_numbers": changed_numbers,
    "changed_words": changed_words,
    "invented_subjects": invented_subjects,
    "wrong_citations": wrong_citations,
    "unsupported_endings": unsupported_endings,
    "pasted": _wrapped("have a look\n```\n{}\n```"),
    "quoted": _wrapped("> {}\nthoughts?"),
    "recalled": _wrapped("<memory>\n[m1] {}\n</memory>\nok thanks"),
    "assistant_guesses": said_by_the_assistant,
}


def right_lines(readings: list[Reading], show: bool = False) -> dict[str, float]:
    counts: Counter[str] = Counter()
    for reading in readings:
        found = reading.extract()
        fact_lines = [line for line in reading.lines if line.startswith(("ASSERT", "END", "RETRACT"))]
        counts.update(lines=len(reading.lines), kept=len(found.claims) + found.report.executed)
        counts.update(fact_lines=len(fact_lines), fact_lines_kept=len(found.claims))
        counts.update(dates=sum("| since" in line for line in fact_lines))
        for line in fact_lines:
            since = re.search(r"\| since (\S+)", line)
            if since and any(str(claim.at).startswith(since[1]) for claim in found.claims):
                counts.update(dates_kept=1)
            elif since and show:
                print(f"date not kept: {line}")
        for problem in found.report.rejected_lines if show else ():
            print(f"rejected: {problem.place}  [{problem.reason}]")
    rates = {
        "kept_rate": 100 * counts["kept"] / counts["lines"],
        "fact_lines_kept_rate": 100 * counts["fact_lines_kept"] / counts["fact_lines"],
    }
    return {**counts, **rates}


def wrong_lines(readings: list[Reading], name: str, show: bool = False) -> dict[str, float]:
    rng = random.Random(name)
    lines = rejected = 0
    for reading in readings:
        others = [other for other in readings if other.conversation != reading.conversation]
        for mutant in MUTATIONS[name](reading, others, rng):
            claims = mutant.extract().claims
            lines += 1
            rejected += not claims
            if claims and show:
                print(f"{name} kept in {reading.conversation!r}: {mutant.lines[0]}  [{claims[0].value}]")
    return {"lines": lines, "rejected": rejected, "rejected_rate": 100 * rejected / lines}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--show", action="store_true", help="print each line that was judged wrongly")
    parser.add_argument("--part", choices=PARTS, help="read only this part, and save nothing")
    options = parser.parse_args()
    figures = {}
    for part in [options.part] if options.part else PARTS:
        readings = load(part)
        right = right_lines(readings, options.show)
        wrong = {name: wrong_lines(readings, name, options.show) for name in MUTATIONS}
        figures[part] = {"right": right, "wrong": wrong}
        print(part, right, *wrong.items(), sep="\n")
    if not options.part:
        save("llm_replies", figures)


if __name__ == "__main__":
    main()
