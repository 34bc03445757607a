"""A chat with an assistant, saved as Markdown with each turn under `## User` or `## Assistant`."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import front_matter, sittings
from kgmem.formats.files import JSON_SUFFIXES, TABLE_SUFFIXES, File
from kgmem.formats.markdown import with_fences
from kgmem.formats.sessions import Results
from kgmem.formats.transcript import ADDRESS, DATE
from kgmem.records import Message
from kgmem.reports import Problem
from kgmem.validation import as_text

_LABELS = {
    "user": "user|human|you|me|prompt",
    "assistant": "assistant|ai|ai assistant|chatgpt|gpt|claude|gemini|copilot|github copilot|deepseek|grok"
    "|perplexity|cursor|codex|bot|model|agent|response",
    "system": "system|system prompt",
    "tool": "tool|tool call|tool result",
}
_ROLES = "|".join(f"(?P<{role}>{labels})" for role, labels in _LABELS.items())
# An emoji may come before the label, and a time or a model's name after it.
_HEADING = re.compile(
    rf"(?P<mark>#{{1,6}}(?= )|_?\*\*)[\W_]{{0,12}}(?:{_ROLES})(?: said)?[:*_ ]{{0,6}}"
    r"(?:[(\[](?P<remark>[^()\[\]]{1,60})[)\]]|[-–—·|] (?P<after>\d.{0,40}))?[:*_ #]{0,8}",
    re.IGNORECASE,
)
_LEAD_IN = 15


class _Turn(NamedTuple):
    line: int
    role: str
    heading: re.Match[str] | None
    lines: list[str]


def recognises(file: File) -> bool:
    if file.suffix in (*TABLE_SUFFIXES, *JSON_SUFFIXES):
        return False
    above, *turns = _turns(file.head.split("\n"), front_matter.read(file).line_count)
    spoken = [turn for turn in turns if turn.role in ("user", "assistant")]
    lead_in = list(filter(str.strip, above.lines))
    if len({turn.role for turn in spoken}) < 2 or len(lead_in) > _LEAD_IN:
        return False
    if sum(turn.role == "user" for turn in spoken) > 1:
        return True
    is_asked = any(map(ADDRESS.search, spoken[0].lines))
    if not is_asked and _names_parts(spoken):
        return False
    if len(spoken) > 2:
        return True
    # A manual may have a section for User and one for Assistant, beside others of their rank.
    assert spoken[0].heading
    rank = spoken[0].heading["mark"] + " "
    others = [line for turn in (above, *turns) for line in turn.lines if line.startswith(rank)]
    is_title = rank == "# " and others == lead_in[:1]
    in_reply = [line for line in spoken[-1].lines if line.startswith(rank)]
    return spoken[0].role == "user" and (not others or is_title or (is_asked and others == in_reply))


def _names_parts(spoken: list[_Turn]) -> bool:
    """A manual's sections may be User and Agent, or Prompt, Model and Response. A chat has one answerer."""
    answerers = set()
    for turn in spoken:
        if turn.heading and turn.role == "assistant":
            answerers.add(turn.heading["assistant"].lower())
    return len(answerers) > 1 or answerers <= {"agent", "model", "bot"}


def read(file: File) -> Results:
    matter = front_matter.read(file)
    above = next(_turns(file.head.split("\n"), matter.line_count)).lines
    titles = [line[2:] for line in above if line.startswith("# ")]
    title = matter.title or next(iter(titles), None)
    return sittings.split(file.stem, _messages(file, matter), title=title)


def _turns(lines: Iterable[str], skip: int) -> Iterator[_Turn]:
    """The first holds what stands above the others. A reply's own headings have another rank."""
    turn, mark = _Turn(1, "system", None, []), None
    for number, (line, fenced) in enumerate(with_fences(islice(lines, skip, None)), skip + 1):
        found = None if fenced or len(line) > 120 else _HEADING.fullmatch(line.strip())
        # ChatGPT's page has the two sides at different ranks.
        if found and (mark in (None, found["mark"]) or " said" in line):
            yield turn
            role = next(role for role in _LABELS if found[role])
            turn, mark = _Turn(number, role, found, []), found["mark"]
        else:
            turn.lines.append(f"{line.rstrip()}\n")
    yield turn


def _messages(file: File, matter: front_matter.FrontMatter) -> Iterator[Message | Problem]:
    at = matter.at
    for turn in _turns(file.lines(), matter.line_count):
        text = "".join(turn.lines).strip().removesuffix("\n---").strip()
        if turn.heading is None:
            text = f"{matter.text}\n{text}".strip()
        else:
            at = _time(file, turn.heading) or at
        try:
            yield Message(text=as_text(text, "The turn"), role=turn.role, at=at)
        except InvalidInputError as error:
            yield file.problem(error, f"line {turn.line}")


def _time(file: File, heading: re.Match[str]) -> datetime | None:
    remark = heading["remark"] or heading["after"] or ""
    with suppress(InvalidInputError):
        if re.match(DATE, remark):
            return file.clock(remark)
    return None
