import re
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path

import pytest

from kgmem import PREDICATES, LLMExtractor
from kgmem.extract.llm.lines import Assertion, Ending, Rejected, lines_of, parse
from kgmem.protocols import Excerpt
from kgmem.records import Fact, Message

SKILL = files("kgmem.extract.llm").joinpath("skill.md").read_text("utf-8")
RELEASED_SKILL = Path(__file__).parent / "v0_1_0" / "skill.md"


def known(line):
    subject, predicate, value = line.split(" ", 1)[1].split(" | ")
    times = {"valid_from": None, "valid_to": None, "asserted_at": datetime.now(UTC)}
    return Fact(
        id="f", subject=subject, predicate=predicate, value=value, text="", confidence=1, sources=(), **times
    )


def turn(line):
    id, day, speaker, text = line.split(" ", 3)
    role, at = (
        "assistant" if speaker == "assistant:" else "user",
        datetime.fromisoformat(f"{day[1:-1]}T00:00Z"),
    )
    return Message(id=id, role=role, speaker=speaker[:-1], text=text, at=at)


@pytest.mark.parametrize("skill", [None, RELEASED_SKILL], ids=["built in", "a copy from 0.1.0"])
@pytest.mark.parametrize("number", [1, 2])
def test_the_skills_examples_are_real_prompts_and_every_line_of_their_replies_is_accepted(skill, number):
    example = (skill.read_text("utf-8") if skill else SKILL).split("Example conversation:\n")[number]
    prompt, reply = (part.strip() for part in example.split("Example reply:"))
    facts = [known(line) for line in prompt.splitlines() if line.startswith("f")]
    turns = [turn(line) for line in prompt.splitlines() if line.startswith("t")]
    extractor = LLMExtractor(lambda messages: reply if messages[-1]["content"] == prompt else "", skill=skill)
    found = extractor.extract(Excerpt(session_id="s", messages=turns, known_facts=lambda _: facts))
    assert (found.error, found.report.rejected_lines) == (None, ())
    assert len(found.claims) + found.report.executed == len(reply.splitlines())


def test_the_skill_names_every_built_in_predicate():
    assert set(PREDICATES) <= set(re.findall(r"\w+", SKILL))


@pytest.mark.parametrize(
    "reply",
    [
        "ASSERT t1 | I | likes | tea",
        "```text\nassert T1|I|likes|tea|\n```",
        "- **ASSERT** t1 | I | likes | tea",
        "1. `ASSERT: t1 | I | likes | tea`",
        '[\n  "ASSERT t1 | I | likes | tea",\n]',
        'ASSERT | t1 | "I" | likes | "tea"\r\n',
    ],
)
def test_a_line_is_found_however_it_is_dressed(reply):
    assert [parse(line) for line in lines_of(reply)] == [Assertion((1,), "I", "likes", "tea")]


def test_details_come_in_any_order():
    line = 'ASSERT t1, t3 | I | shell | "a | b" | one | confidence 0.6 | since 2024-05'
    assert parse(line) == Assertion((1, 3), "I", "shell", "a | b", "2024-05", 0.6, True)
    assert parse("END t2 | f10 | 2024-05-08") == Ending((2,), 10, "2024-05-08")


@pytest.mark.parametrize(
    "line",
    [
        "Here are the facts:",
        "ASSERT turn | subject | predicate | value",
        "ASSERT t1 | I | likes",
        "ASSERT t1 | I | likes | tea | confidence 7",
        "RETRACT t1 | f1",
        "DELETE f1",
        "SUMMARY " + "x" * 5_000,
    ],
    ids=lambda line: line[:45],
)
def test_anything_else_is_rejected(line):
    with pytest.raises(Rejected):
        parse(line)
