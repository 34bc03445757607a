"""What phones and chat apps put in a JSON message beyond a name and a text, as a plain chat message."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

from kgmem.formats import fields, who_wrote
from kgmem.formats.sessions import mapping
from kgmem.formats.speakers import UNKNOWN

Turn: TypeAlias = Mapping[str, Any]
Mend: TypeAlias = Callable[[Turn], Turn]

SAMPLED = 200
_DISCORD_SPEECH = ("Default", "Reply", "19", "20", "23", "ChatInputCommand", "ContextMenuCommand")


def mender(holder: Turn, turns: Sequence[object]) -> Mend:
    """What makes each of these turns plain. `holder` is the record that holds them, if any."""
    if is_messengers(holder, turns):
        return _from_messenger
    if isinstance(holder.get("guild"), Mapping) and isinstance(holder.get("channel"), Mapping):
        return _from_discord
    sample = [
        turn for turn in turns[:SAMPLED] if isinstance(turn, Mapping) and "role" not in fields.pick(turn)
    ]
    key = _direction_key(sample)
    if key is None or _names_senders(sample, key):
        return lambda turn: turn
    return partial(_directed, key=key)


def is_messengers(holder: Turn, turns: Sequence[object]) -> bool:
    """Facebook's and Instagram's downloads list the newest message first."""
    first = turns[0] if turns and "participants" in holder else None
    return isinstance(first, Mapping) and {"sender_name", "timestamp_ms"} <= first.keys()


def from_latin_1(text: object) -> object:
    """Facebook writes each byte of UTF-8 as a character of its own."""
    if isinstance(text, str):
        with suppress(UnicodeError):
            return text.encode("latin-1").decode()
    return text


def _from_messenger(turn: Turn) -> Turn:
    """A photo or a sticker has no content."""
    sender = from_latin_1(turn.get("sender_name")) or UNKNOWN
    return {**turn, "sender_name": sender, "content": from_latin_1(turn.get("content"))}


def _from_discord(turn: Turn) -> Turn:
    """As DiscordChatExporter saves it. Its other types are notices, such as of a pin or a call."""
    author = mapping(turn.get("author"), "The author")
    role = "assistant" if author.get("isBot") else "user"
    if str(turn.get("type", "Default")) not in _DISCORD_SPEECH:
        role = "system"
    return {**turn, "role": role, "name": author.get("nickname") or author.get("name") or UNKNOWN}


def _direction_key(sample: Sequence[Turn]) -> str | None:
    keys: dict[str, str] = {}  # and the key of the text beside each
    for turn in sample:
        keys |= dict.fromkeys(turn, fields.locate(turn).get("content", ""))
    for key in filter(who_wrote.may_head_directions, keys):
        cells = {str(turn[key]) for turn in sample if key in turn}
        if who_wrote.gives_direction(key, cells, text_column=keys[key], has_speaker=True):
            return key
    return None


def _names_senders(sample: Sequence[Turn], key: str) -> bool:
    """Whether what was sent bears its sender's name, and not that of the other party."""
    names: dict[bool | None, set[str]] = {True: set(), False: set(), None: set()}
    for turn in sample:
        name_key = fields.locate(turn).get("name", "")
        if not turn.get(name_key) or fields.plain(name_key) in who_wrote.OTHER_PARTY:
            return False
        names[who_wrote.is_outgoing(key, str(turn.get(key)))].add(str(turn[name_key]))
    return names[True].isdisjoint(names[False])


def _directed(turn: Turn, key: str) -> Turn:
    found = fields.locate(turn)
    is_outgoing = who_wrote.is_outgoing(key, str(turn.get(key)))
    name_key = found.get("name", "name")
    name = turn.get(name_key)
    if is_outgoing is None or "role" in found or fields.role_of(name):
        return turn
    if not is_outgoing:
        return {**turn, name_key: name or UNKNOWN}
    metadata = dict(mapping(turn.get("metadata"), "The metadata"))
    if name:
        metadata[name_key] = name
    return {**turn, "role": "user", name_key: None, "metadata": metadata}
