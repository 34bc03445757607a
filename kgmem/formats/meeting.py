"""Transcripts with the name and the time on a line of their own, as Teams, Otter and Zoom save them."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, groupby, pairwise

from kgmem.errors import InvalidInputError
from kgmem.formats import sittings
from kgmem.formats.files import JSON_SUFFIXES, TABLE_SUFFIXES, File
from kgmem.formats.sessions import Results
from kgmem.formats.speakers import UNKNOWN, may_be_display_name, names_a_thing, role_and_speaker
from kgmem.formats.transcript import ADDRESS, DATE, are_appointments, tidy
from kgmem.records import Message
from kgmem.reports import Problem
from kgmem.validation import as_text

_CLOCK = r"\d{1,3}:\d\d(?::\d\d)?(?:\.\d+)?(?: ?[AaPp]\.?[Mm]\.?)?"
_TIME = rf"[\[(]?(?P<time>(?:{DATE},? (?:at )?)?{_CLOCK})(?: ?[-–] ?{_CLOCK})?[\])]?"
_NAME = r"\[?(?P<name>[^\W\d_][^\t:]{0,79}?|\+\d[\d ()*-]{5,20}?)\]?"
# A file keeps to one layout, so a spoken "Around 10:30" opens no turn.
_LAYOUTS = tuple(
    map(
        re.compile,
        (
            rf"{_NAME}(?:  |\t)\s*{_TIME}",
            rf"{_NAME}(?: [|·•—–-]|[,:]) {_TIME}",
            rf"{_NAME} {_TIME}",
            rf"{_TIME}\s+From\s+{_NAME}(?:\s+[Tt]o\s+[^:]+)?:",  # the chat beside a Zoom call
            rf"{_TIME}(?: [|·•—–-])?\s+{_NAME}",
        ),
    )
)
_ELAPSED = re.compile(r"[\d:]+(?:\.\d+)?")
_ON_TWO_LINES = re.compile(rf"{_NAME}\n(?!{DATE}){_TIME}"), re.compile(rf"{_TIME}\n{_NAME}")
_NOTICE = re.compile(r".{1,80} (?:started|stopped) transcription|Transcribed by https://otter\.ai")
_DATE_LINE = re.compile(rf"(?:Date: )?({DATE}(?:,? (?:at |• )?{_CLOCK})?)(?: [•·].*)?")
_LEAD_IN = 25  # lines of title, date, keywords and speakers


@dataclass(slots=True)
class _Turn:
    line: int
    name: str
    time: str
    lines: list[str]


def recognises(file: File) -> bool:
    return file.suffix not in (*TABLE_SUFFIXES, *JSON_SUFFIXES) and _layout(file) is not None


def read(file: File) -> Results:
    layout = _layout(file)
    if layout is None:
        raise InvalidInputError('No turn opens with a line such as "Ana Ruiz  0:03".')
    above = next(_turns(file.head.split("\n"), layout)).lines
    heading = list(filter(None, map(_bare, above)))
    title = heading[0] if heading and not _NOTICE.fullmatch(heading[0]) else None
    return sittings.split(file.stem, _messages(file, layout, _date(file, heading)), title=title)


def _layout(file: File) -> re.Pattern[str] | None:
    """The layout under which the file's first lines read as the most turns."""
    best, most = None, 0
    for layout in (*_LAYOUTS, *_ON_TWO_LINES):
        above, *turns = _turns(file.head.split("\n"), layout)
        if len(turns) > most and len("".join(above.lines).split("\n\n")) <= _LEAD_IN and _is_talk(turns):
            is_mostly_talk = len("".join(above.lines)) < max(len(file.head) / 2, 500)
            if is_mostly_talk and _has_evidence(turns, layout):
                best, most = layout, len(turns)
    return best


def _is_talk(turns: list[_Turn]) -> bool:
    """An agenda, a timetable and a video's chapters have such lines too, but name things."""
    spoken = [turn for turn in turns if turn.name and "".join(turn.lines).strip()]
    people = [turn for turn in spoken if not names_a_thing(turn.name)]
    return 2 * len(people) > sum(bool(turn.name) for turn in turns)


def _has_evidence(turns: list[_Turn], layout: re.Pattern[str]) -> bool:
    """Time runs forward, and people come back to speak. "John 3:16" and "Luke 2:10" do neither."""
    turns = [turn for turn in turns if turn.name]
    seconds = [_seconds(turn.time) for turn in turns if _ELAPSED.fullmatch(turn.time)]
    if sum(earlier > later for earlier, later in pairwise(seconds)) > 0.2 * len(seconds):
        return False
    voices = [name for name, _ in groupby(turn.name for turn in turns)]
    addressed = sum(bool(ADDRESS.search("".join(turn.lines))) for turn in turns)
    times = [turn.time for turn in turns]
    if are_appointments(times) and not times[0].startswith(("0:", "00:")) and 2 * addressed <= len(turns):
        return False  # an agenda, in which "Standup 9:30" may come twice
    if len(voices) >= 1.25 * len(set(voices)):
        return True
    # Too short for that: it must start where a recording does, be plainly talk, or count seconds.
    starts_at_zero = turns[0].time.startswith(("0:", "00:")) and layout.pattern.startswith(_NAME)
    if len(voices) == 1:
        return starts_at_zero and layout is _LAYOUTS[0]
    return starts_at_zero or addressed == len(turns) or all(turn.time.count(":") == 2 for turn in turns)


def _turns(lines: Iterable[str], layout: re.Pattern[str]) -> Iterator[_Turn]:
    """The first has no name, and holds what stands above the others."""
    turn, is_used = _Turn(1, "", "", []), False
    for number, (line, following) in enumerate(pairwise(chain(map(tidy, lines), [""])), 1):
        bare = _bare(line)
        found = _match(f"{bare}\n{_bare(following)}" if layout in _ON_TWO_LINES else bare, layout)
        if is_used:
            is_used = False
        elif found and _opens_turn(found, turn, following):
            yield turn
            turn = _Turn(number, " ".join(found["name"].split()), found["time"], [])
            is_used = layout in _ON_TWO_LINES
        elif turn.name and _NOTICE.fullmatch(bare):
            yield turn
            turn = _Turn(number, "", "", [f"{bare}\n"])
        elif turn.name and _is_new_voice(turn, bare, following):
            yield turn
            turn = _Turn(number, UNKNOWN, bare, [])
        else:
            turn.lines.append(line)
    yield turn


def _is_new_voice(turn: _Turn, line: str, following: str) -> bool:
    """Otter gives only the time where it could not tell who spoke."""
    return _opens_paragraph(turn, following) and bool(re.fullmatch(_CLOCK, line))


def _opens_paragraph(turn: _Turn, following: str) -> bool:
    return bool(turn.lines) and not turn.lines[-1].strip() and bool(following.strip())


def _match(line: str, layout: re.Pattern[str]) -> re.Match[str] | None:
    found = layout.fullmatch(line) if len(line) < 150 and ":" in line else None
    return None if found and re.search(r"[!?]|[a-z]{3}\.$", found["name"]) else found


def _opens_turn(found: re.Match[str], turn: _Turn, following: str) -> bool:
    name = found["name"]
    if found.re is _LAYOUTS[0]:  # nobody types two spaces before a time
        return len(name.split()) <= 8
    if turn.name and not turn.lines and names_a_thing(name):  # the reply is "Around 10:30"
        return False
    # Once the talk has begun, a line in the place of a name is one, however it is spelled.
    is_in_place = bool(turn.name) and _opens_paragraph(turn, following) and found.re not in _ON_TWO_LINES
    return may_be_display_name(name) or (is_in_place and len(name.split()) <= 8)


def _bare(line: str) -> str:
    return line.replace("**", "").strip().lstrip("#").strip()


def _date(file: File, heading: list[str]) -> datetime | None:
    for found in filter(None, map(_DATE_LINE.fullmatch, heading)):
        with suppress(InvalidInputError):
            return file.clock(found[1].replace("•", ""))
    return None


def _messages(file: File, layout: re.Pattern[str], began: datetime | None) -> Iterator[Message | Problem]:
    is_elapsed = None
    for turn in _turns(file.lines(), layout):
        if is_elapsed is None and turn.time:  # whether the times count from the start, or are the clock's
            is_elapsed = turn.time.startswith(("0:", "00:")) or bool(re.fullmatch(r"\d:\d\d", turn.time))
        try:
            role, speaker = role_and_speaker(turn.name)
            text = as_text("".join(turn.lines).strip(), "The turn")
            at, metadata = began, {}
            if re.match(DATE, turn.time):
                at = file.clock(turn.time)
            elif turn.time:
                at, metadata = began and _moment(began, turn.time, is_elapsed), {"time": turn.time}
            yield Message(text=text, role=role, speaker=speaker, at=at, metadata=metadata)
        except InvalidInputError as error:
            yield file.problem(error, f"line {turn.line}")


def _moment(began: datetime, time: str, is_elapsed: bool | None) -> datetime:
    """Where 10:30 could be minutes or hours, the meeting's own date is all that is known."""
    if not (is_elapsed and _ELAPSED.fullmatch(time)):
        return began
    return began + timedelta(seconds=_seconds(time))


def _seconds(time: str) -> int:
    seconds = 0
    for part in time.partition(".")[0].split(":"):
        seconds = 60 * seconds + int(part)
    return seconds
