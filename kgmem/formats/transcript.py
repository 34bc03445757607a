"""Transcripts whose turns open with `Name:`, with or without a time."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import fields, front_matter, speakers
from kgmem.formats.files import MARKDOWN_SUFFIXES, TABLE_SUFFIXES, File
from kgmem.formats.markdown import with_fences
from kgmem.formats.sessions import Results, build
from kgmem.records import Message
from kgmem.validation import as_text

_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = (
    r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? )?"
    rf"(?:\d{{1,4}}[/.-]\d\d?[/.-]\d{{1,4}}|{_DAY}[ -]{_MONTH},?[ -]\d{{2,4}}|{_MONTH} {_DAY},? \d{{4}})"
)
_TIME = r"\d\d?:\d\d(?::\d\d)?+(?:[.,]\d+)?(?:\s?[AaPp]\.?[Mm]\b\.?)?(?:Z| ?[+-]\d\d:?\d\d| UTC| GMT)?"
_STAMP = rf"{DATE}(?:(?:T|,? +| at ){_TIME})?|{_TIME}"
_TURN = re.compile(
    rf"[\s\u200e]{{0,8}}(?:[-*>] )?(?:[\[(]?(?P<before>{_STAMP})[\])]?[\s,|–-]{{0,5}})?"
    rf"(?:\*\*|__)?(?P<name>[^\s:：*#>\[(`\"'|<{{-][^:：*\[(\t]{{0,49}}?)(?:\*\*|__)?"
    rf"(?: ?[\[(](?:(?P<after>{_STAMP})|[^\])]{{1,40}})[\])])?(?:\*\*|__)? ?"
    r"(?::(?:\*\*|__)?(?:\s|$|(?=[^\W\d]))|：)"
)
# The chat beside a Zoom call.
_ZOOM_TURN = re.compile(
    rf"(?P<before>(?:{DATE} )?\d\d:\d\d:\d\d)(?P<after>)\s+From\s+(?P<name>[^:\s][^:]{{0,79}}?)"
    r"(?:\s{1,3}[Tt]o\s[^:]{1,100})? ?:\s"
)
_DATE_LINE = re.compile(
    rf"[\s#*=\[(-]{{0,20}}(?:Date:[\s*]{{0,5}})?({DATE}(?:(?:T|,? | at ){_TIME})?)[\s*=\])-]*"
)
_NOTICE = re.compile(rf"\u200e?\[?({DATE},? {_TIME})(?:\]| -) ")
# Google Meet marks the time every few minutes, and signs off.
_MARKER = re.compile(r"[#* ]{0,8}(?:Transcription ended after )?\d\d:\d\d:\d\d[* ]{0,4}(?:\{#[\d:]+\})?\n")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# What people say to each other, and seldom write in a list.
ADDRESS = re.compile(
    r"[?!？！¿]|\b(?:(?-i:I)|i'm|im|my|me|we|you|your|hi|hey|hello|thanks|yes|yeah|ok|okay|sure|bye)\b", re.I
)
_SENTENCE = re.compile(r"[.。]\s*\Z")
# A number or a day of the week, which is what a list's entries hold in any language.
_DETAIL = re.compile(
    r"(?<![\w-])\d|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:mon|diens|donners|frei|sams|sonn)tag"
    r"|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche|lunes|martes|miércoles|jueves|viernes|sábado"
    r"|domingo|\w+-feira|\w+dì|sabato|domenica|\w{2,6}(?<!mid)(?<!vanda)dag)s?\b",
    re.IGNORECASE,
)
_ROUND_TIME = re.compile(r"(?<![\d:])\d\d?:\d[05](?![\d:])")
_ASSISTANTS = ("Claude", "Gemini", "Copilot")  # or people, unless the other side is User or Human


@dataclass(slots=True)
class _Turn:
    line: int
    label: str
    stamp: str | None
    lines: list[str] = field(default_factory=list)


class _Day(NamedTuple):
    date: str
    last_stamp: str  # the last one with a date


class _Style:
    """What opens a turn in this file, judged from its first lines."""

    def __init__(self, file: File) -> None:
        self.lines = 0  # that are not blank
        openings: dict[int, re.Match[str]] = {}
        headings: list[int] = []
        self.matter = front_matter.read(file)
        head = list(map(tidy, file.head.split("\n")[self.matter.line_count :]))
        head = [line for line in head if line.strip() and not _MARKER.fullmatch(line)]
        self.regulars = _regulars(head)
        for line, fenced in with_fences(head):
            if not fenced and (match := _opening(line, self.regulars)):
                openings[self.lines] = match
            if not fenced and line[0] == "#":
                headings.append(self.lines)
            self.lines += 1
        found = list(openings.values())
        stamps = list(filter(None, map(_stamp, found)))

        self.stamps = stamps
        self.stamped = 2 * len(stamps) > len(found)
        self.dated = any(map(re.compile(DATE).match, stamps))
        self.labels = Counter(_label(match) for match in found if _stamp(match) or not self.stamped)
        if self.labels.keys() == {"Q", "A"}:  # a list of questions and answers is a document
            self.labels.clear()
        recurring = sum(count for count in self.labels.values() if count > 1)
        self.people_recur = 2 * recurring >= self.labels.total()
        self.roles = set(map(fields.role_of, self.labels))
        self.lead_in = min(openings, default=0)
        self.dense = len(found) >= 0.9 * (self.lines - self.lead_in)
        self.is_list = all(match.string.lstrip().startswith(("- ", "* ")) for match in found)
        self.has_sections = max(headings, default=0) > self.lead_in
        self.headings = len(headings)
        self.said = [match.string[match.end() :] for match in found]

    def opens_turn(self, match: re.Match[str]) -> bool:
        label = _label(match)
        if _stamp(match) or fields.role_of(label):
            return True
        if self.stamped or (
            match.string[0] in "-*> \t" and not match.string.startswith("**") and not self.dense
        ):
            return False
        # An assistant's long replies are full of "Label: text" lines.
        if "assistant" in self.roles and not self.dense:
            return label == next(iter(self.labels)) or ("user" not in self.roles and self.labels[label] > 1)
        return True


def recognises(file: File) -> bool:
    if file.suffix in TABLE_SUFFIXES:
        return False
    style = _Style(file)
    turns, lines = style.labels.total(), style.lines - style.lead_in
    if _is_a_diary(style) or (not (style.dated and style.people_recur) and _is_a_list(style)):
        return False
    if {"user", "assistant"} <= style.roles or (style.stamped and turns > 1):
        return style.lead_in <= 10 and (style.headings <= 2 or style.lead_in <= 2)
    if style.lead_in > 10 or style.headings > 2 or style.has_sections:
        return False
    addressed = sum(bool(ADDRESS.search(words)) for words in style.said)
    sentences = sum(bool(_SENTENCE.search(words)) for words in style.said)
    is_note = style.is_list or style.matter.line_count > 0 or file.suffix in MARKDOWN_SUFFIXES
    if is_note and style.dense and not (addressed or sentences) and all(map(_is_an_entry, style.said)):
        return False
    if len(style.labels) > 1 and style.people_recur and 4 * turns >= lines:
        return len(style.labels) <= 6 or 4 * (addressed + sentences) >= turns
    # Too short for anyone to speak twice.
    is_short = 1 < turns <= 12 and style.lead_in <= 3 and turns >= 0.7 * lines
    are_people = not any(map(speakers.names_a_thing, style.labels))
    reads_as_talk = 2 * addressed >= turns or (are_people and 2 * (addressed + sentences) > turns)
    return is_short and reads_as_talk and not is_note


def is_a_diary(file: File) -> bool:
    return _is_a_diary(_Style(file))


def are_appointments(times: list[str]) -> bool:
    """People plan for 9:30 and 14:00, and speak at any minute."""
    return len(set(times)) == len(times) and all(map(_ROUND_TIME.search, times))


def _is_a_diary(style: _Style) -> bool:
    """Such as "01/03/2024, 09:00 - Gym: legs": things, at round times or days apart."""
    things = sum(count for label, count in style.labels.items() if speakers.names_a_thing(label))
    if not (style.dated and style.stamped) or 2 * things <= style.labels.total() or _take_turns(style):
        return False
    days = {day[0] for day in map(re.compile(DATE).match, style.stamps) if day}
    are_apart = 2 * len(days) > len(style.stamps) or are_appointments(style.stamps)
    addressed = sum(bool(ADDRESS.search(words)) for words in style.said)
    return are_apart and 2 * addressed < len(style.said)


def _take_turns(style: _Style) -> bool:
    """Whether people or teams, such as Barista and Legal, come back to speak in whole sentences."""
    in_sentences = sum(map(_is_sentence, style.said)) >= 0.75 * len(style.said)
    can_speak = len(style.labels) > 1 and all(map(speakers.can_speak, style.labels))
    return style.people_recur and in_sentences and can_speak


def _holds_only_details(style: _Style) -> bool:
    """Such as "Müll: Dienstag". It tells a list whose labels are not English."""
    if style.stamped or not style.dense or any(map(speakers.is_party, style.labels)):
        return False
    for words in style.said:
        if len(words.split()) > 4 or ADDRESS.search(words) or _SENTENCE.search(words):
            return False
    return 2 * sum(bool(_DETAIL.search(words)) for words in style.said) >= len(style.said)


def _is_a_list(style: _Style) -> bool:
    """Such as "Plumber: Dan" and "Bins: Tuesday". A plumber who takes turns and asks things is talking."""
    things = sum(count for label, count in style.labels.items() if speakers.names_a_thing(label))
    addressed = sum(bool(ADDRESS.search(words)) for words in style.said)
    if {"user", "assistant"} <= style.roles:  # "Client: Acme" and "Agent: Bo"
        return bool(things) and not addressed and style.dense and max(style.labels.values()) == 1
    if _holds_only_details(style):
        return True
    if _take_turns(style):
        return False
    turns = style.labels.total()
    # Hope is a word and Hunter a name. If they take turns in whole sentences, they are two people.
    if (
        style.people_recur
        and things < turns
        and all(map(_is_sentence, style.said))
        and len(style.labels) == 2
    ):
        return False
    return 2 * things >= turns and not (style.people_recur and 2 * addressed >= turns)


def _is_sentence(words: str) -> bool:
    return words[:1].isupper() and words.rstrip().endswith((".", "?", "!"))


def _is_an_entry(words: str) -> bool:
    """As in a rota's "Ana: dishes"."""
    return words.isascii() and 0 < len(words.split()) <= 3


def read(file: File) -> Results:
    style = _Style(file)
    if not style.labels:
        raise InvalidInputError('No line opens with a speaker. Write each turn as "Name: text".')
    title, day = style.matter.title, None
    messages: list[Message] = []
    for turn in _turns(file.lines(), style):
        try:
            text = as_text("".join(turn.lines).strip(), "The turn")
            is_preamble = not (turn.label or messages or (style.dated and turn.stamp))
            if is_preamble and title is None and text:
                title, text = _title_and_rest(text)
            stamp = turn.stamp
            if stamp and (date := re.match(DATE, stamp)):
                day = _Day(date[0], stamp)
            elif day and stamp:
                stamp = f"{day.date} {stamp}"
            elif day:
                stamp = day.last_stamp
            at, metadata = None, {}
            if day:
                at = file.clock(stamp)
            elif stamp:  # with no date, a time is a place in a recording
                metadata["time"] = stamp
        except InvalidInputError as error:
            yield file.problem(error, f"line {turn.line}")
            continue
        role, speaker = _role_and_speaker(turn.label, style)
        if text:
            messages.append(Message(text=text, role=role, speaker=speaker, at=at, metadata=metadata))
    # A date in the name alone is left aside: it may be the day on which the chat was saved.
    at = style.matter.at if style.matter.properties else None
    yield build(file.stem, messages, title=title, at=at, metadata=style.matter.properties)


def _title_and_rest(text: str) -> tuple[str, str]:
    title, _, rest = text.partition("\n")
    return re.sub(r"(?i)^#+\s*|^(?:title|subject|topic):\s*", "", title.strip()), rest.strip()


def _role_and_speaker(label: str, style: _Style) -> tuple[str, str | None]:
    if label in _ASSISTANTS and "user" in style.roles:
        return "assistant", label
    return speakers.role_and_speaker(label)


def _turns(lines: Iterable[str], style: _Style) -> Iterator[_Turn]:
    """Text that no one said, such as a title or a notice, is a turn with no label."""
    turn = _Turn(1, "", None)
    skip = style.matter.line_count
    for number, (line, fenced) in enumerate(with_fences(map(tidy, islice(lines, skip, None))), skip + 1):
        match = _opening(line, style.regulars)
        # A fence that someone never closed must not swallow the turns after it.
        if match and style.opens_turn(match) and (not fenced or _stamp(match) or style.labels[_label(match)]):
            following = _Turn(number, _label(match), _stamp(match), [line[match.end() :]])
        elif not fenced and not style.dated and (date := _DATE_LINE.fullmatch(line)):
            following = _Turn(number, "", date[1])
        elif not fenced and style.regulars and _MARKER.fullmatch(line):
            following = _Turn(number, "", None)
        elif style.stamped and (notice := _NOTICE.match(line)):
            following = _Turn(number, "", notice[1], [line[notice.end() :]])
        else:
            turn.lines.append(line)
            continue
        yield turn
        turn = following
    yield turn


def tidy(line: str) -> str:
    """A line without what terminals, phones and word processors leave in it."""
    return _COLOUR.sub("", line).replace("\xa0", " ").replace("\u202f", " ").rstrip() + "\n"


def _regulars(lines: list[str]) -> set[str]:
    """Where nearly every line has a label, "ana ruiz" and "Ruiz, Ana" are names if they come up again."""
    labels = Counter(map(_label, filter(None, map(_TURN.match, lines))))
    if labels.total() < 0.7 * len(lines):
        return set()
    regulars = set()
    for label, count in labels.items():
        is_name = count > 1 and len(label.split()) <= 4 and speakers.may_be_display_name(label.title())
        if (is_name or speakers.may_be_display_name(label)) and not speakers.names_a_thing(label):
            regulars.add(label)
    return regulars - speakers.LOG_LEVELS


def _opening(line: str, regulars: set[str]) -> re.Match[str] | None:
    if match := _ZOOM_TURN.match(line):
        return match
    match = _TURN.match(line)
    if match is None:
        return None
    name = _label(match)
    words = name.split()
    if match["before"] and re.match(DATE, match["before"]):  # an app wrote it, and contacts have any name
        return match if 0 < len(words) <= 6 and name not in speakers.LOG_LEVELS else None
    return match if name in regulars or speakers.may_be_name(name) else None


def _label(match: re.Match[str]) -> str:
    return " ".join(match["name"].strip("\u200e\u202a\u202c~").split()).removesuffix(" said")


def _stamp(match: re.Match[str]) -> str | None:
    return match["before"] or match["after"]
