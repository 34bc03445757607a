"""CSV and TSV: a row is a message, or a message and its reply, and a header names the columns."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, pairwise
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import columns, fields, who_wrote
from kgmem.formats.chat import optional_name
from kgmem.formats.columns import Row
from kgmem.formats.files import TABLE_SUFFIXES, File, PassOverError
from kgmem.formats.rows import Header, by_name, find_header, rows
from kgmem.formats.sessions import Results, build, grouping, unique_id
from kgmem.records import Message

UNKNOWN_SPEAKER = "Unknown"

_ROWS_SAMPLED = 200
_CLOCK = re.compile(r"\d{1,3}:\d\d")
_UNIX_TIME = re.compile(r"\d{9,}(?:\.\d+)?")
# 18.45 or 18h45. A spreadsheet that takes 18.40 for a number saves 18.4 or 18,4, and 18 for 18.00.
_DOTTED_CLOCK = re.compile(r"(\d\d?)(?:[.,h](\d\d?)?(?:\.(\d\d))?)?(?: ?(?:Uhr|h))?( ?[ap]\.? ?m\.?)?", re.I)
_DATE_AND_DOTTED_CLOCK = re.compile(r"(.*\d[./-]\d+[./-]\d+|.*\d{4}),?[ T](\d\d?[.h]\d\d\D*(?:\d\d\D*)?)")


def recognises(file: File) -> bool:
    if file.suffix in TABLE_SUFFIXES:
        return True
    header = _header(file)
    if header is None:
        return False
    if any(file.given_columns.values()) and _fits(header.names, file.given_columns):
        return True
    # In any other file it may be a sentence with commas, or a Markdown table.
    found = columns.by_header(header.names, {})
    if header.delimiter == "|" or len(found) < max(2, len(header.names) / 2) or header.line > 6:
        return False
    for line in file.head.split("\n")[header.line :]:
        if line.strip():
            return header.delimiter in line
    return True


def read(file: File) -> Results:
    header, found = layout(file)
    spellings: dict[str, str] = {}  # a typed label is one session, however it is capitalised
    empty = True
    with grouping() as groups:
        for line, cells in rows(file.lines(), header):
            try:
                row = by_name(header, cells)
                cell = {field: row.get(name, "") for field, name in found.items()}
                if not (turns := _turns(file, row, cell, found)):
                    continue
                label = optional_name(cell.get("session"), "The session id") or ""
                label = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), label)
                session_id = unique_id(file.stem, label) if label else file.stem
                for turn in turns:
                    groups.add(session_id, fields.messages(turn, session_id, file.clock))
                if title := cell.get("title"):
                    groups.titles.setdefault(session_id, title)
            except InvalidInputError as error:
                yield file.problem(error, f"line {line}")
            empty = False
        for session_id, messages in groups:
            in_order = _oldest_first(messages, has_replies="reply" in found)
            yield build(session_id, in_order, title=groups.titles.get(session_id))
    if empty:
        raise PassOverError(f"No row has any text under {found['text']!r}; check the header.")


def layout(file: File) -> tuple[Header, dict[str, str]]:
    """The header, and the column of each field."""
    header = _header(file)
    if header is None or not _fits(header.names, file.given_columns):
        if header is None or file.named:
            raise PassOverError(_why_no_header(file, header))
        file = replace(file, given_columns={})  # they are meant for another table in the folder
    sample = []
    with suppress(InvalidInputError):  # `read` reports it
        for _, cells in islice(rows(file.lines(), header), _ROWS_SAMPLED):
            if cells and len(cells) > 1:
                with suppress(InvalidInputError):
                    sample.append(by_name(header, cells))
    found = columns.settle(file, header.names, list(filter(None, sample)))
    if not (file.named or file.given_columns or _is_talk(found)):
        raise PassOverError(
            "Nothing shows that this table is a conversation. "
            f"If it is one, {columns.line_to_type(file, text=found['text'])}."
        )
    if "speaker" not in file.given_columns and _is_one_users(file, header, found):
        del found["speaker"]
    return header, found


def _is_one_users(file: File, header: Header, found: Mapping[str, str]) -> bool:
    """One `user_id` throughout says whose file it is, and names no other speaker."""
    if fields.plain(found.get("speaker", "")) != "userid" or "direction" in found:
        return False
    ids = set()
    with suppress(InvalidInputError):  # `read` reports it
        for _, cells in rows(file.lines(), header):
            with suppress(InvalidInputError):
                if row := by_name(header, cells):
                    ids.add(row.get(found["speaker"]))
            if len(ids) > 1:
                return False
    return True


def _header(file: File) -> Header | None:
    header = None
    if file.given_columns:
        header = find_header(file, partial(_fields_named, given=file.given_columns))
    return header or find_header(file, partial(_fields_named, given={}))


def _fields_named(names: list[str], given: Mapping[str, str]) -> int:
    found = columns.by_header(names, given)
    if "text" in found and _fits(names, given):
        return len(found)
    return 0


def _fits(names: list[str], given: Mapping[str, str]) -> bool:
    return all(columns.find(names, name) for name in given.values() if name)


def _why_no_header(file: File, header: Header | None) -> str:
    header = header or find_header(file, lambda names: sum(map(bool, names)))
    names = [name[:40] for name in header.names[:20] if name] if header else []
    listed = ", ".join(map(repr, names))
    for name in file.given_columns.values():
        if header and name and not columns.find(header.names, name):
            return f"No column is called {name!r}. The header has {listed}."
    sender = next(filter(who_wrote.is_senders_header, names), "WHO")
    return (
        f"No header row names a column of messages; the widest row has {listed}. Add a header such as "
        f"session,speaker,time,text; or put your own headers in this line and "
        f"{columns.line_to_type(file, speaker=sender, text='WHAT')}."
    )


def _is_talk(found: Mapping[str, str]) -> bool:
    """Lists of contacts and of settings have a name, and notes or a value."""
    if {"role", "reply", "direction"} & found.keys():
        return True
    is_list = fields.plain(found["text"]) in ("note", "notes", "value")
    return "speaker" in found and not (is_list and fields.plain(found["speaker"]) in ("name", "fullname"))


def _turns(file: File, row: Row, cell: Row, found: Mapping[str, str]) -> list[dict[str, Any]]:
    """A row as chat messages. Its other columns are the metadata of the first."""
    if row and found["text"] not in row:
        raise InvalidInputError(f"The row ends before its {found['text']!r} cell; mend or remove it.")
    if not (cell["text"] or cell.get("reply")):
        return []
    extra = {name: value for name, value in row.items() if name and value and name not in found.values()}
    at = _when(file, cell.get("date", ""), cell.get("time", ""))
    if not at and cell.get("time"):  # a place in a recording
        extra["time"] = cell["time"]
    id = cell.get("id", "")
    turns = [{"content": cell["text"], "at": at, "id": id, "metadata": extra, **_who(cell, found, extra)}]
    if reply := cell.get("reply"):
        turns.append({"content": reply, "at": at, "id": id and f"{id}:reply", "role": "assistant"})
    return turns


def _who(cell: Row, found: Mapping[str, str], extra: dict[str, str]) -> dict[str, str]:
    """A row's role and name. A cell that gives neither is kept in `extra`."""
    role, name = who_wrote.role_in(found.get("role", ""), cell.get("role", "")), cell.get("speaker", "")
    if "direction" in cell:
        outgoing = who_wrote.is_outgoing(found["direction"], cell["direction"])
        if outgoing is None:
            raise InvalidInputError(
                f"{cell['direction']!r:.60} under {found['direction']!r} does not say who wrote the row. "
                "Write Sent or Received."
            )
        if outgoing and name:
            extra[found["speaker"]] = name
        return {"role": "user", "name": "" if outgoing else name or UNKNOWN_SPEAKER}
    if role and not fields.role_of(role):
        # A job title or a part in a play: it names the speaker, unless another column does.
        if name:
            extra[found["role"]] = role
        return {"name": name or role}
    if role or name:
        return {"role": role, "name": name}
    if "reply" not in found and {"role", "speaker"} & found.keys():
        return {"name": UNKNOWN_SPEAKER}
    return {"role": "user"}


def _when(file: File, date: str, time: str) -> Any:
    """The date and the time of day as one value. Either column may hold both."""
    date, time = _with_colon(date), _with_colon(time)
    if _CLOCK.search(re.sub(r"[T ]00:00(:00)?$", "", date)) or _UNIX_TIME.fullmatch(date):
        return date
    if date and re.fullmatch(r"0[.,]\d{3,}", time):  # a spreadsheet's fraction of a day
        minutes, seconds = divmod(min(round(float(time.replace(",", ".")) * 86_400), 86_399), 60)
        time = f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    elif date:
        time = _clock(time)
    if not _CLOCK.match(time):  # it is empty, or a whole moment
        return time or date
    if not date:
        return fields.when({"time": time})
    day = file.clock(date)
    return day and f"{day:%Y-%m-%d} {time}"


def _with_colon(moment: str) -> str:
    if both := _DATE_AND_DOTTED_CLOCK.fullmatch(moment[:100]):
        return f"{both[1]} {_clock(both[2])}"
    return moment


def _clock(time: str) -> str:
    if not (dotted := _DOTTED_CLOCK.fullmatch(time)):
        return time
    hours, minutes, seconds, half = dotted.groups("")
    return f"{hours}:{minutes:0<2}:{seconds or '00'}{half}"


def _oldest_first(messages: Iterable[Message], *, has_replies: bool) -> list[Message]:
    """Rows that run back in time are turned round. Any other order is the file's to give."""
    listed = list(messages)
    times = [message.at for message in listed if message.at]
    if len(times) < len(listed) or times[0] <= times[-1] or any(a < b for a, b in pairwise(times)):
        return listed
    turned: list[list[Message]] = []
    for _, group in groupby(listed, key=lambda message: message.at):
        at_once = list(group)
        # A spreadsheet's sort leaves a question above the answer that shares its time.
        if not has_replies and (at_once[0].role, at_once[-1].role) == ("user", "assistant"):
            turned.append(at_once)
            continue
        for place, message in enumerate(at_once):
            if has_replies and place and message.role == "assistant":
                turned[-1].append(message)
            else:
                turned.append([message])
    return list(chain.from_iterable(reversed(turned)))
