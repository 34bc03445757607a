"""WebVTT and SRT, as Zoom, Teams and Meet save a meeting. Captions that name no speaker are a document."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import markdown, sittings
from kgmem.formats.files import File
from kgmem.formats.speakers import UNKNOWN, may_be_display_name, names_a_thing, role_and_speaker
from kgmem.formats.transcript import tidy
from kgmem.records import Document, Message, Session
from kgmem.reports import Problem
from kgmem.validation import as_text

SUFFIXES = (".vtt", ".srt")

_TIMING = re.compile(r"\s*(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[.,]\d+)?\s*--?>\s*\d+:\d[\d:.,]*(?: .*)?\s*")
_DAMAGED_TIMING = re.compile(r"\d\d?:\S{1,15} ?--> ?\S{0,15}")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)?\s+([^<>]*)>")
_TAG = re.compile(r"</?(?:[cibuv]|ruby|rt|lang|font)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\an?\d+\}", re.IGNORECASE)
_LABEL = re.compile(r"(?:(?:>>|-) ?)?\[?([^:：\[\]]{1,80}?)\]?(?::(?: |$)|：)")
_BRACKETED_LABEL = re.compile(r"\[([^\[\]]{1,80})\] (?=\S)")
_BRACKETED_NAME = re.compile(r"\(([^()]{1,80})\)|\[([^\[\]]{1,80})\]")
_IDENTIFIER = re.compile(r"\d+|[0-9a-f-]{36}\S*")
_SENTENCE_END = re.compile(r"[.!?…。！？؟][\"”’)]?\Z")
_ZOOM_NAME = re.compile(r"GMT(\d{8}-\d{6})")
_LONGEST_TURN = 1_000  # for captions with no full stops


class _Cue(NamedTuple):
    line: int
    start: timedelta
    lines: list[str]


class _Style:
    """How this file names its speakers, judged from its first cues."""

    def __init__(self, file: File) -> None:
        cues = [cue.lines for cue in _cues(file.head.split("\n")) if cue.lines]
        self.has_voices = bool(_VOICE.search(file.head))
        labels = [found[1] for lines in cues if (found := _label(_plain(lines[0])))]
        names = list(filter(may_be_display_name, labels))
        # Zoom names the speaker in every cue, and people there have any name.
        is_each_labelled = 1 < len(cues) == sum(len(label.split()) <= 3 for label in labels)
        self.labels_all = is_each_labelled or (bool(names) and 2 * len(labels) > len(cues))
        self.labels_some = len(set(names)) > 1 and (
            len(names) > len(set(names)) or len(cues) <= 4 * len(names)
        )
        # Teams' Word file, and Meet, put the name on a line above the words.
        tops = [_unbracketed(lines[0]) for lines in cues if len(lines) > 1]
        tops = [top for top in tops if may_be_display_name(top) and not _SENTENCE_END.search(top)]
        tops = [top for top in tops if not names_a_thing(top)]
        self.names_above = bool(tops) and len(tops) >= 0.8 * len(cues) and not self.labels_all

    @property
    def names_speakers(self) -> bool:
        return self.has_voices or self.labels_all or self.labels_some or self.names_above

    def parts(self, lines: list[str]) -> Iterator[tuple[str | None, str]]:
        """Each voice in a cue and its words. None stands for no name."""
        if self.has_voices:
            unnamed, *voiced = _VOICE.split(" ".join(lines))
            yield None, _plain(unnamed)
            for name, words in zip(voiced[::2], voiced[1::2], strict=True):
                yield _plain(name) or UNKNOWN, _plain(words)
        elif self.names_above and len(lines) > 1:
            yield _unbracketed(lines[0]), _plain(" ".join(lines[1:]))
        else:
            yield from self._labelled(list(map(_plain, lines)))

    def _labelled(self, lines: list[str]) -> Iterator[tuple[str | None, str]]:
        name: str | None = None
        words: list[str] = []
        for number, line in enumerate(lines):
            found = _label(line)
            is_sure = found and self.labels_all and number == 0 and len(found[1].split()) <= 3
            if found and (is_sure or may_be_display_name(found[1])):
                yield name, " ".join(words)
                name, words = found[1].strip(), [line[found.end() :]]
            elif line.startswith((">>", "- ")):  # another voice
                yield name, " ".join(words)
                name, words = UNKNOWN, [line[2:]]
            else:
                words.append(line)
        yield name, " ".join(words)


def recognises(file: File) -> bool:
    lines = list(filter(str.strip, file.head.split("\n")))
    is_vtt = bool(lines) and lines[0].strip().startswith("WEBVTT")
    return is_vtt or any(map(_TIMING.fullmatch, lines[: 10 if file.suffix in SUFFIXES else 3]))


def read(file: File) -> Iterator[Session | Document | Problem]:
    style = _Style(file)
    if style.names_speakers:
        return sittings.split(file.stem, _sentences(_messages(file, style)))
    return markdown.plain(file, _narration(file))


def _cues(lines: Iterable[str]) -> Iterator[_Cue]:
    """What stands before the first cue is the header, or a title."""
    cue, start = None, timedelta()
    block: list[str] = []  # after a blank line: a comment, the next cue's identifier, or more of this cue
    is_past_blank = False
    for number, line in enumerate(lines, 1):
        line = tidy(line).strip()
        if (timing := _TIMING.fullmatch(line)) or _DAMAGED_TIMING.fullmatch(line):
            if cue:
                if not is_past_blank and cue.lines and _IDENTIFIER.fullmatch(cue.lines[-1]):
                    cue.lines.pop()
                yield _with(cue, block[:-1])
            if timing:
                hours, minutes, seconds = (int(part or 0) for part in timing.groups())
                start = timedelta(hours=hours, minutes=minutes, seconds=seconds)
            cue, block, is_past_blank = _Cue(number, start, []), [], False
        elif not line and cue and cue.lines:
            is_past_blank = True
            if block and not _IDENTIFIER.fullmatch(block[-1]):
                cue, block = _with(cue, block), []
        elif line and cue:
            (block if is_past_blank else cue.lines).append(line)
    if cue:
        yield _with(cue, block)


def _with(cue: _Cue, block: list[str]) -> _Cue:
    if block and not re.match(r"(?:NOTE|STYLE|REGION)\b", block[0]):
        cue.lines.extend(block)
    return cue


def _label(line: str) -> re.Match[str] | None:
    """Such as "Ana: " or "[Ana] ", and not "[Music] "."""
    found = _BRACKETED_LABEL.match(line)
    if found and found[1][0].isupper() and not names_a_thing(found[1]):
        return found
    return _LABEL.match(line)


def _plain(text: str) -> str:
    return " ".join(html.unescape(_TAG.sub("", text)).split())


def _unbracketed(line: str) -> str:
    found = _BRACKETED_NAME.fullmatch(line)
    return _plain((found[1] or found[2]) if found else line)


def _messages(file: File, style: _Style) -> Iterator[Message | Problem]:
    began = _began(file)
    previous, is_mid_sentence = UNKNOWN, False
    # Where each cue has a name, one without is not the last speaker's, unless it ends their sentence.
    names_all = style.has_voices or style.labels_all or style.names_above
    for cue in _cues(file.lines()):
        for name, words in style.parts(cue.lines):
            if name is not None:
                previous = name or UNKNOWN
            elif words and names_all and not (is_mid_sentence and not words[0].isupper()):
                previous = UNKNOWN
            if not words.strip():
                is_mid_sentence |= name is not None
                continue
            is_mid_sentence = not _SENTENCE_END.search(words)
            try:
                role, speaker = role_and_speaker(previous)
                text, at = as_text(words.strip(), "The cue"), began and began + cue.start
                yield Message(text=text, role=role, speaker=speaker, at=at, metadata={"time": str(cue.start)})
            except InvalidInputError as error:
                yield file.problem(error, f"line {cue.line}")


def _sentences(messages: Iterable[Message | Problem]) -> Iterator[Message | Problem]:
    """Joins the cues that one sentence was cut into."""
    held = None
    for message in messages:
        if isinstance(message, Problem):
            yield message
        elif held and _goes_on(held, message):
            held = replace(held, text=f"{held.text} {message.text}")
        else:
            if held:
                yield held
            held = message
    if held:
        yield held


def _goes_on(held: Message, following: Message) -> bool:
    is_same_voice = (held.role, held.speaker) == (following.role, following.speaker)
    return is_same_voice and len(held.text) < _LONGEST_TURN and not _SENTENCE_END.search(held.text)


def _narration(file: File) -> Iterator[str]:
    previous = ""
    for cue in _cues(file.lines()):
        for line in filter(None, map(_plain, cue.lines)):
            if line != previous:  # automatic captions show each line twice as they roll
                yield f"{line}\n"
            previous = line


def _began(file: File) -> datetime | None:
    """Zoom names a recording after its start."""
    found = _ZOOM_NAME.search(file.name)
    try:
        return found and datetime.strptime(found[1], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
    except ValueError:
        return None
