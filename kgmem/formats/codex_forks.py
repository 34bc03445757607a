"""A Codex fork opens with a copy of its parent's log, in which every record bears the time of the fork."""

import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from kgmem.formats.files import File
from kgmem.records import Message

_UUID7 = re.compile(r"(0[0-9a-f]{7})-([0-9a-f]{4})-7[0-9a-f]{3}-[0-9a-f]{4}-[0-9a-f]{12}")
_LONGEST_PAUSE = timedelta(seconds=1)  # the copy is written in one go, and no model answers as fast


class Fork:
    """Tells the copied records from the later ones as they come, by their times alone."""

    def __init__(self, header: Mapping[str, Any], at: datetime | None) -> None:
        self.parent_id = str(header["forked_from_id"])
        self.ancestors = {self.parent_id}
        self.first_said = _minted(self.parent_id)  # the best that is known of the turn being copied
        self._made = _minted(header.get("id")) or at
        self._last = at
        self.is_copying = not header.get("history_base")  # that refers to the parent's log, and copies none

    def see_ancestor(self, header: Mapping[str, Any], began: datetime | None) -> None:
        self.ancestors.add(str(header.get("id")))
        if began and self._made and began < self._made:
            self.first_said = began

    def see(self, item: Mapping[str, Any], at: datetime | None) -> None:
        if not (self.is_copying and at and self._last and self._made):
            self.is_copying = False
            return
        if began := _minted(item.get("turn_id")):
            self.is_copying = began < self._made
            self.first_said = began
        else:
            self.is_copying = at - self._last < _LONGEST_PAUSE
        self._last = at


def parents_log(file: File, parent_id: str) -> str | None:
    """Its path from the fork's folder. Codex files a log by its day, or in an archive beside those."""
    if file.member or not re.fullmatch(r"[\w-]{1,100}", parent_id):
        return None
    folder = Path(file.outer).parent
    places = [""]
    if re.search(r"/\d{4}/\d\d/\d\d\Z", folder.as_posix()):
        places += ["../../../[0-9]*/*/*/", "../../../../archived_sessions/"]
    elif folder.name == "archived_sessions":
        places.append("../sessions/*/*/*/")
    for place in places:
        for path in sorted(folder.glob(f"{place}rollout-*-{parent_id}.jsonl*")):
            return str(path.relative_to(folder))
    return None


def shared_opening(messages: Sequence[Message], parents: Sequence[Message]) -> int:
    """How many of the first messages the parent has too, in the same order."""
    rest = ((message.role, message.text) for message in parents if message.is_speech)
    for index, message in enumerate(messages):
        if message.is_speech and (message.role, message.text) not in rest:
            return whole_turns(messages, index)
    return len(messages)


def whole_turns(messages: Sequence[Message], count: int) -> int:
    """`count`, less a prompt whose reply comes later: that one was sent with the fork, or sent again."""
    later = [message for message in messages[count:] if message.role != "system"]
    if later and later[0].role != "user":
        while count and messages[count].role != "user":
            count -= 1
    while later and count and messages[count - 1].role == "system":  # the context that came with the prompt
        count -= 1
    return count


def _minted(id: object) -> datetime | None:
    """Codex's ids are version 7 UUIDs, which open with their time in milliseconds."""
    if not (found := _UUID7.fullmatch(str(id))):
        return None
    return datetime.fromtimestamp(int(found[1] + found[2], 16) / 1000, UTC)
