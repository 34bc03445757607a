"""What bears on a prompt: the search and the gate of `context`, without the part that is always there.

It joins them itself, since importing the client, with its readers and extractors, would double the wait.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

from kgmem.backend import Backend
from kgmem.context import gate
from kgmem.context.search import Found, Reader, request_for
from kgmem.context.turns import Turns
from kgmem.interfaces.agent.given import Given
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE
from kgmem.recall import Request, load_ranking
from kgmem.recall.prompt import hits_text
from kgmem.records import Hit, Message
from kgmem.store.search import Passage
from kgmem.validation import clean

MAX_CHARACTERS = 2_400
LONGEST_HIT = 700  # characters
_DEPTH_TOKENS = 600  # `context` searches as deep as its budget
_READ_OF_A_PROMPT = 20_000  # characters at each end


class _Conversation(Turns):
    """The prompt, and the conversation's stored turns that the agent still has."""

    def __init__(self, prompt: str, session_id: str, compacted_at: float) -> None:
        super().__init__([Message(text=prompt)], session_id)
        self._compacted_at = compacted_at

    def holds_passage(self, row: Passage) -> bool:
        if row.session_id and row.session_id == self._session_id:
            return (row.time or 0) >= self._compacted_at
        return super().holds_passage(row)


def find(namespace: str, prompt: str, session_id: str, compacted_at: float) -> list[Hit]:
    if "<private>" in prompt.lower():  # the embedder may be a hosted one
        from kgmem.formats.private import without_private

        prompt = without_private(Message(text=prompt)).text
    if len(prompt) > 2 * _READ_OF_A_PROMPT:
        prompt = f"{prompt[:_READ_OF_A_PROMPT]}\n{prompt[-_READ_OF_A_PROMPT:]}"
    turns = _Conversation(clean(prompt), session_id, compacted_at)
    request = request_for(turns, _DEPTH_TOKENS, session_id=clean(session_id).strip()[:200] or None)
    if not request.query:
        return []
    store = Backend(uri=None, auth=None, database=None, driver=None, home=None, embedder=None)
    with closing(store):
        reader = Reader(store, namespace, [SHARED_NAMESPACE], load_ranking("fitted"))
        return store.with_current_embedder(lambda: _relevant(reader, request, turns))


def new_text(hits: Sequence[Hit], had: Given, max_bytes: int) -> str:
    """What fits is chosen first, so that a prompt asked again gets nothing and not the next best."""
    _, best = hits_text(list(map(_shortened, hits)), MAX_CHARACTERS)
    new = [hit for hit in best if had.lacks(hit.passage or hit.text)]
    text, shown = hits_text(new, MAX_CHARACTERS)
    while len(text.encode()) > max_bytes and shown:
        text, shown = hits_text(shown[:-1], MAX_CHARACTERS)
    had.add(hit.passage or hit.text for hit in shown)
    return text


def _relevant(reader: Reader, request: Request, turns: Turns) -> list[Hit]:
    found = Found(reader, request, turns, _DEPTH_TOKENS)
    return found.hits() if gate.is_relevant(found.candidates, found.ranked) else []


def _shortened(hit: Hit) -> Hit:
    text = hit.passage or hit.text
    return hit if len(text) <= LONGEST_HIT else replace(hit, passage=text[:LONGEST_HIT] + "…")
