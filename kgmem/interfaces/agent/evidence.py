"""What bears on a prompt: the search and the gate of `context`, without the part that is always there.

It joins them itself, since importing the client, with its readers and extractors, would double the wait.
"""

import re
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
from kgmem.store.graph import Graph
from kgmem.store.reading import speech_after
from kgmem.store.search import Passage
from kgmem.text.acknowledgements import is_acknowledgement
from kgmem.validation import clean

MAX_CHARACTERS = 3_000
LONGEST_HIT = 1_100  # characters, which a long text's passage seldom exceeds
LEAST_SHARE = 0.45  # of the best score
MOST_WORK_RECORDS = 3
OUTCOMES = 3  # so many of the best hits bring the end of their turns
_LONGEST_TURN = 300  # messages
_DEPTH_TOKENS = 600  # `context` searches as deep as its budget
_READ_OF_A_PROMPT = 20_000  # characters at each end
_MAY_HOLD_MORE = re.compile(r"</\w|<private>|^\s*#", re.IGNORECASE)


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
    prompt = _own_words(prompt)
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


def _own_words(prompt: str) -> str:
    """Without what the agent's harness added, or what is private: the embedder may be a hosted one."""
    if not _MAY_HOLD_MORE.search(prompt):
        return prompt
    from kgmem.formats.injected import separate
    from kgmem.formats.private import without_private

    parts = separate(without_private(Message(text=prompt)))
    return "".join(part.text for part in parts if part.role == "user")


def _relevant(reader: Reader, request: Request, turns: Turns) -> list[Hit]:
    found = Found(reader, request, turns, _DEPTH_TOKENS)
    if not gate.is_relevant(found.candidates, found.ranked):
        return []
    return _with_outcomes(reader.backend.graph(reader.namespace), _nearest(found.hits()))


def _nearest(hits: Sequence[Hit]) -> list[Hit]:
    """Nobody asked for this text, so it is cut closer than `context` does. All records of work look alike."""
    least = LEAST_SHARE * max((hit.score for hit in hits), default=0)
    kept: list[Hit] = []
    for hit in hits:
        is_surplus = _is_work(hit) and sum(map(_is_work, kept)) >= MOST_WORK_RECORDS
        if (hit.score >= least or hit.kind == "fact") and not is_surplus:
            kept.append(hit)
    return kept


def _with_outcomes(graph: Graph, hits: Sequence[Hit]) -> list[Hit]:
    """A request or an error tells little without the reply that ended its turn, many tool calls later."""
    ordered: dict[tuple[str, str], Hit] = {}
    for rank, hit in enumerate(hits):
        ordered.setdefault((hit.namespace, hit.id), hit)
        is_open = hit.kind == "message" and (hit.role == "user" or _is_work(hit))
        if rank < OUTCOMES and is_open and (outcome := _outcome(graph, hit)):
            # As a hit of its own, it knows which of its passages matched.
            outcome = next((each for each in hits if each.id == outcome.id), outcome)
            ordered.setdefault((outcome.namespace, outcome.id), outcome)
    return list(ordered.values())


def _outcome(graph: Graph, hit: Hit) -> Hit | None:
    outcome = None
    for position, turn in speech_after(graph, hit.session_id or "", hit.position or 0, _LONGEST_TURN).items():
        if turn.role == "user":
            break
        if not (_is_work(turn) or is_acknowledgement(turn.text, turn.role)):
            outcome = Hit(
                id=turn.id,
                kind="message",
                namespace=hit.namespace,
                text=turn.text,
                score=hit.score,
                at=turn.at,
                session_id=turn.session_id,
                role=turn.role,
                position=position,
            )
    return outcome


def _is_work(item: Hit | Message) -> bool:
    """As in `kgmem.formats.work`, whose import brings every reader with it."""
    return item.metadata.get("record") == "work"


def _shortened(hit: Hit) -> Hit:
    text = hit.passage or hit.text
    if len(text) <= LONGEST_HIT:
        return hit
    return replace(hit, passage=text[:LONGEST_HIT] + "…")
