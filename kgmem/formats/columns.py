"""Which of a table's columns holds what. Where that is unclear, the error shows how to settle it."""

import re
import shlex
from collections.abc import Mapping, Sequence

from kgmem.errors import InvalidInputError
from kgmem.formats import fields, who_wrote
from kgmem.formats.fields import plain
from kgmem.formats.files import File, PassOverError
from kgmem.text.english import is_common

Row = Mapping[str, str]

FIELDS = ("text", "reply", "speaker", "role", "direction", "time", "date", "session", "title", "id")

# Headers that only tables have, best first. The rest are in `fields`.
_NAMES = {
    "text": "usermessage usertext userinput userquery userprompt userquestion customermessage humanmessage "
    "prompt question query instruction input request human user customer",
    "reply": "airesponse botresponse assistantresponse agentresponse modelresponse chatbotresponse "
    "gptresponse llmresponse aireply botreply assistantreply agentreply aianswer botanswer aimessage "
    "botmessage assistantmessage modeloutput response reply answer completion output assistant bot ai "
    "chatbot chatgpt",
    "speaker": "sentby saidby writtenby postedby fromname displayname fullname nickname nick screenname "
    "speakerlabel handle member contactname contact",
    "date": "datesent dateposted datecreated datereceived",
    "time": "timesent timeposted messagetime receivedat",
}
_IN_JSON = {"text": "content", "speaker": "name", "time": "at"}
_SPEAKER_IDS = "speakerid senderid authorid fromid userid customerid"
_REPLIES_OF_ANYONE = ("response", "reply", "answer", "output", "completion")
_STATUS = re.compile(
    r"(?:not? |strongly )?(?:accept(?:ed)?|declined?|tentative|maybe|pending|approved|rejected|denied"
    r"|confirmed|cancell?ed|attending|going|(?:dis)?agree|neutral|response|reply|replied|answered|none|n/a"
    r"|yes|no|done|open|closed|resolved|success|failed|error|positive|negative)",
    re.IGNORECASE,
)


def checked(given: object) -> dict[str, str]:
    """The caller's `columns`."""
    if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given.values()):
        raise InvalidInputError('columns gives a header for each field, like {"speaker": "Sent By"}.')
    for field in given:
        if field not in FIELDS:
            raise InvalidInputError(f"columns has no field {field!r:.60}. Use: {', '.join(FIELDS)}.")
    return dict(given)


def by_header(names: Sequence[str], given: Mapping[str, str]) -> dict[str, str]:
    """The column of each field, as far as the caller and the header tell."""
    chosen = {}
    for field, wanted in given.items():
        if name := find(names, wanted):
            chosen[field] = name
    free = [name for name in names if len(name) < 40 and name not in chosen.values()]
    found = _known(free, has_text="text" in chosen, has_reply="reply" in chosen)
    for field, wanted in given.items():
        if not wanted:
            found.pop(field, None)
    return found | chosen


def find(names: Sequence[str], wanted: str) -> str | None:
    if wanted in names:
        return wanted
    return _first(names, plain(wanted))


def settle(file: File, names: Sequence[str], sample: Sequence[Row]) -> dict[str, str]:
    """The column of each field, given the first rows too. Raises PassOverError if they leave it unclear."""
    given = file.given_columns
    found = by_header(names, given)
    values = {name: _values(sample, name) for name in names if name}
    is_inferred = "reply" in found and "reply" not in given
    if is_inferred and (
        "role" in found or not _holds_words(values[found["reply"]]) or _holds_statuses(found, sample)
    ):
        del found["reply"]
    for name in values:
        field = _shown_by_values(name, values[name], found)
        if field and field not in given and name not in found.values():
            found[field] = name
    free = [name for name in values if name not in found.values() and values[name]]

    if "direction" in found:
        _settle_direction(file, found, free, sample)
    if "speaker" not in given and not {"role", "direction"} & found.keys():
        _settle_speaker(file, found, free, sample)
    return found


def line_to_type(file: File, **more: str) -> str:
    columns = {**file.given_columns, **more}
    flags = " ".join(f"--columns {field}={shlex.quote(name)}" for field, name in columns.items())
    path = shlex.quote(file.outer) if file.folder else "-"
    return f"type `kgmem ingest {path} {flags}`, or pass columns={columns}"


def _known(names: Sequence[str], *, has_text: bool, has_reply: bool) -> dict[str, str]:
    general = fields.locate(names)
    found = {}
    for field in FIELDS:
        if name := general.get(_IN_JSON.get(field, field)) or general.get(field):
            found[field] = name
    if "at" in general and "time" in general:  # such as "Sent" beside "Time"
        found.setdefault("date", general["at"])
        found["time"] = general["time"] if found["date"] == general["at"] else general["at"]
    for field in ("reply", "speaker", "date", "time"):
        if name := _first(names, _NAMES[field]):
            found.setdefault(field, name)

    prompt = _first(names, _NAMES["text"])
    is_side_note = plain(found.get("text", "note")) in ("note", "notes", "comment", "value", "line")
    if prompt and not has_text and is_side_note and (has_reply or "reply" in found):
        found["text"] = prompt
    if found.get("speaker") == found.get("text"):  # "User" may hold the words themselves
        found.pop("speaker", None)
    if plain(found.get("speaker", "name")) == "name":  # beside "Sender", it is the chat's
        others = [name for name in names if name != found.get("text") and plain(name) != "name"]
        if sender := fields.locate(others).get("name") or _first(others, "sentby saidby writtenby postedby"):
            found["speaker"] = sender
    return found


def _first(names: Sequence[str], wanted: str) -> str | None:
    by_plain = {plain(name): name for name in reversed(names)}
    for each in wanted.split():
        if each in by_plain:
            return by_plain[each]
    return None


def _values(sample: Sequence[Row], name: str) -> set[str]:
    return {row[name] for row in sample if row.get(name)}


def _shown_by_values(name: str, values: set[str], found: Mapping[str, str]) -> str | None:
    """The field that a column holds, whatever its header."""
    if not values:
        return None
    has_speaker = "speaker" in found
    is_direction = who_wrote.gives_direction(
        name, values, text_column=found.get("text", ""), has_speaker=has_speaker
    )
    if is_direction and "direction" not in found:
        return "direction"
    if "role" not in found and who_wrote.gives_role(name, values, has_speaker=has_speaker):
        return "role"
    return None


def _settle_speaker(file: File, found: dict[str, str], free: Sequence[str], sample: Sequence[Row]) -> None:
    if "speaker" in found:
        # A contact may have written the row, or been written to.
        if plain(found["speaker"]) in ("contact", "contactname") and "reply" not in found:
            raise _may_say_who_speaks(file, found["speaker"])
        return
    if ids := _first(free, _SPEAKER_IDS):
        found["speaker"] = ids
        return
    if "reply" in found:
        return
    for name in free:
        if who_wrote.may_name_speakers(name, _values(sample, name)):
            raise _may_say_who_speaks(file, name)
    if who_wrote.open_with_names([row.get(found["text"], "") for row in sample]):
        raise PassOverError(
            f"The cells under {found['text']!r} open with names. Move those to a column called speaker; "
            f"or, if every row is yours, {line_to_type(file, speaker='')}."
        )


def _may_say_who_speaks(file: File, column: str) -> PassOverError:
    return PassOverError(
        f"The column {column!r} may say who speaks. If so, {line_to_type(file, speaker=column)}. "
        'If every row is yours, give speaker="" instead.'
    )


def _settle_direction(file: File, found: dict[str, str], free: Sequence[str], sample: Sequence[Row]) -> None:
    column = found["direction"]
    if "speaker" not in found and (address := _first(free, f"{_SPEAKER_IDS} {who_wrote.ADDRESSES}")):
        found["speaker"] = address
    senders: dict[bool | None, set[str]] = {True: set(), False: set(), None: set()}
    for row in sample:
        senders[who_wrote.is_outgoing(column, row.get(column, ""))].add(row.get(found.get("speaker", ""), ""))
    names_sender = "speaker" in found and plain(found["speaker"]) not in who_wrote.OTHER_PARTY
    names_sender = names_sender and "" not in senders[True] and senders[True].isdisjoint(senders[False])
    is_unknown = bool(senders[None]) and not (senders[True] or senders[False])
    # Such as North: with no one named, no one's words can be mistaken.
    is_bearing = is_unknown and "speaker" not in found and all(map(is_common, _values(sample, column)))
    if "direction" not in file.given_columns and (names_sender or is_bearing or "role" in found):
        del found["direction"]
    elif is_unknown:
        raise PassOverError(
            f"The column {column!r} may say who wrote each row, but not as Sent or Received. Reword it; "
            f"or, if it does not, {line_to_type(file, direction='')}."
        )
    elif "speaker" not in found and "speaker" not in file.given_columns:
        for name in free:
            if who_wrote.may_name_speakers(name, _values(sample, name)):
                raise PassOverError(
                    f"The column {name!r} may say who sent what was received. "
                    f"If so, {line_to_type(file, speaker=name)}."
                )


def _holds_statuses(found: Mapping[str, str], sample: Sequence[Row]) -> bool:
    """A "Response" of Accepted or Declined is a fact about the row, and no assistant's turn."""
    if plain(found["reply"]) not in _REPLIES_OF_ANYONE or _first([found["text"]], _NAMES["text"]):
        return False
    cells = list(filter(None, (row.get(found["reply"]) for row in sample)))
    if not cells or any(len(cell.split()) > 3 or cell[-1] in ".!?。！？" for cell in cells):
        return False
    is_asked = any("?" in text for text in _values(sample, found["text"]))
    recur = len(cells) >= 3 * len(set(cells))
    return recur or all(map(_STATUS.fullmatch, cells)) or ("speaker" in found and not is_asked)


def _holds_words(values: set[str]) -> bool:
    """A column named "Reply" may hold a row's number, or TRUE."""
    for value in values:
        if re.search(r"[^\W\d]{2}", value) and value.lower() not in who_wrote.BOOLEANS:
            return True
    return not values
