"""WhatsApp's exported chat, from Android or an iPhone in any language, as a text file or its zip."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import PurePosixPath

from kgmem.errors import InvalidInputError
from kgmem.formats import fields, sittings
from kgmem.formats.files import JSON_SUFFIXES, MARKDOWN_SUFFIXES, TABLE_SUFFIXES, File
from kgmem.formats.phone_times import DATE_FIRST, TIME_FIRST, Calendar, Stamp
from kgmem.formats.sessions import Results
from kgmem.formats.speakers import LOG_LEVELS, names_a_thing
from kgmem.formats.transcript import is_a_diary, tidy
from kgmem.formats.whatsapp_notices import senders_words, unmarked
from kgmem.records import Message
from kgmem.reports import Problem
from kgmem.validation import as_text

_LEAD_IN = 3  # lines that someone may have typed above the chat
_SENDER = re.compile(r"(.{1,100}?)(?::(?: |$)|：)")
# A notice may quote a group's name that has a colon: Ana changed the subject to "Trip: June".
_QUOTES = re.compile(r'["“”„«»「」]')
_ROLE_LABELS = frozenset(("User", "user", "Human", "Assistant", "assistant", "AI", "Bot", "System"))
_SIGNS = re.compile(r"WhatsApp|\u200e|<Media |\d{8}-WA\d")


@dataclass(slots=True)
class _Entry:
    line: int
    stamp: Stamp | None
    sender: str
    lines: list[str]
    from_iphone: bool = False


def recognises(file: File) -> bool:
    first = _first_stamp(file)
    if first is None or file.suffix in (*TABLE_SUFFIXES, *JSON_SUFFIXES):
        return False
    stamps = filter(None, map(first.re.match, map(tidy, file.head.split("\n"))))
    senders = [_sender(found.string[found.end() :])[0] for found in stamps]
    if _is_named(file):
        return True
    if not any(senders) or not LOG_LEVELS.isdisjoint(senders):
        return False
    if _SIGNS.search(file.head):
        return True
    # Other programs write `[2024-03-25 18:00] Ines:` too, and the same with User and Assistant.
    is_iso = re.fullmatch(r"\d{4}-\d\d-\d\d[ T]", first["date"] + first["before"]) and not first["after"]
    has_both_roles = {"user", "assistant"} <= set(map(fields.role_of, senders))
    is_with_assistant = has_both_roles or not _ROLE_LABELS.isdisjoint(senders)
    is_whole = len(senders) > 1 or file.head.strip().count("\n") == 0
    is_diary = len(set(senders)) == len(senders) and all(map(names_a_thing, senders))  # "Dentist: at ten"
    is_other = is_iso or is_with_assistant or file.suffix in MARKDOWN_SUFFIXES
    return is_whole and not (is_other or is_diary or is_a_diary(file))


def read(file: File) -> Results:
    first = _first_stamp(file)
    if first is None:
        raise InvalidInputError("It does not open with a date and a time, as WhatsApp's export does.")
    return sittings.split(file.stem, _messages(file, first), title=_title(file), at_pauses=True)


def _is_named(file: File) -> bool:
    return file.stem == "_chat" or "whatsapp" in file.name.lower()


def _first_stamp(file: File) -> re.Match[str] | None:
    for line in islice(filter(str.strip, file.head.split("\n")), _LEAD_IN + 1):
        if found := DATE_FIRST.match(tidy(line)) or TIME_FIRST.match(tidy(line)):
            return found
    return None


def _title(file: File) -> str | None:
    """An iPhone calls every chat _chat.txt, and names the zip after the chat."""
    for name in (file.stem, PurePosixPath(file.source.replace("\\", "/")).parent.name.removesuffix(".zip")):
        if "WhatsApp" in name:
            return name
    return None


def _messages(file: File, first: re.Match[str]) -> Iterator[Message | Problem]:
    # Other programs write `[03/04/2024 20:49] Ana:` too, and mean either month by it.
    is_phones = "," in first[0] or first[0].endswith(" - ") or _is_named(file) or _SIGNS.search(file.head)
    stamps = (entry.stamp for entry in _entries(file, first) if entry.stamp)
    calendar = Calendar(stamps, by_locale=bool(is_phones))
    for entry in _entries(file, first):
        try:
            body = as_text("".join(entry.lines).strip(), "The message")
            at = calendar(entry.stamp) if entry.stamp else None
        except InvalidInputError as error:
            yield file.problem(error, f"line {entry.line}")
            continue
        speaker = as_text(entry.sender, "The sender") or None
        if speaker and (words := senders_words(body, from_iphone=entry.from_iphone)):
            yield Message(text=words, speaker=None if speaker in ("You", "Me") else speaker, at=at)
        elif notice := unmarked(body):
            yield Message(text=notice, role="system", speaker=speaker, at=at)


def _entries(file: File, first: re.Match[str]) -> Iterator[_Entry]:
    entry = _Entry(1, None, "", [])
    for number, line in enumerate(map(tidy, file.lines()), 1):
        found = first.re.match(line)
        sender, body = _sender(line[found.end() :]) if found else ("", "")
        # A line that someone typed may open with a date too, though seldom just as the app writes one.
        if found and (sender or _layout(found) == _layout(first)):
            yield entry
            entry = _Entry(number, Stamp.of(found), sender, [body], bool(found["bracket"] or found["second"]))
        else:
            entry.lines.append(line)
    yield entry


def _layout(found: re.Match[str]) -> tuple[object, ...]:
    return found["bracket"], "," in found["before"], re.sub(r"\d", "", found["date"])


def _sender(rest: str) -> tuple[str, str]:
    """The sender's name, which a notice lacks, and what follows it."""
    found = _SENDER.match(rest)
    if found is None or len(_QUOTES.findall(found[1])) % 2:
        return "", rest
    return " ".join(unmarked(found[1]).strip("~").split()), rest[found.end() :]
