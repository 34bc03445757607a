"""What a conversation has been given since it began or was compacted, and what that has cost in all."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from kgmem.interfaces.agent import state

BYTES_A_TOKEN = 3.4  # each agent's model has its own tokens; for cl100k_base this errs on the high side
BRIEFING_TRIES = 3  # a store that is too slow for it must not hold up every prompt
_LOCK_SECONDS = 2


@dataclass
class Given:
    keys: list[str] = field(default_factory=list)
    compacted_at: float = 0  # the agent no longer has the conversation's own turns from before this
    briefing_tries: int = 0  # left; none once it has been given

    def lacks(self, text: str) -> bool:
        return _key(text) not in self.keys

    def add(self, texts: Iterable[str]) -> None:
        self.keys += map(_key, texts)

    def begin(self, *, compacted: bool) -> None:
        self.keys = []
        self.briefing_tries = BRIEFING_TRIES
        if compacted:
            self.compacted_at = time.time()


def given_to(session_id: str, namespace: str) -> Given:
    try:
        return Given(**state.read(_path(session_id, namespace)))
    except TypeError:
        return Given()


@contextmanager
def changing(session_id: str, namespace: str) -> Iterator[Given]:
    with _lock():
        given = given_to(session_id, namespace)
        yield given
        state.write(_path(session_id, namespace), asdict(given))


def count(text: str) -> None:
    tokens = math.ceil(len(text.encode(errors="replace")) / BYTES_A_TOKEN)
    with _lock():
        before = totals()
        after = {"tokens": before["tokens"] + tokens, "times": before["times"] + 1, "last_tokens": tokens}
        state.write(state.folder() / "injected.json", after | {"since": before["since"] or state.now()})


def totals() -> dict[str, Any]:
    nothing = {"tokens": 0, "times": 0, "last_tokens": 0, "since": None}
    return nothing | state.read(state.folder() / "injected.json")


@contextmanager
def _lock() -> Iterator[None]:
    from filelock import FileLock

    state.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(state.folder() / "given.lock", timeout=_LOCK_SECONDS):
        yield


def _key(text: str) -> str:
    """By its words, since a fact and the turn that it was taken from tell the same."""
    return state.name_for(text.casefold().strip(" \n.!").split())[:12]


def _path(session_id: str, namespace: str) -> Path:
    return state.folder() / "given" / f"{state.name_for(session_id, namespace)}.json"
