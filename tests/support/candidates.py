"""Candidates that are made up, for tests of ranking that need no database."""

from datetime import UTC, datetime

import numpy as np

from kgmem import Message
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.sketches import sketched_documents
from kgmem.recall import Request
from kgmem.recall.meaning import meaning_of
from kgmem.recall.plan import plan_for
from kgmem.recall.question import read_question
from kgmem.store import features
from kgmem.store.search import Passage
from kgmem.text.terms import terms

NOW = datetime(2024, 6, 1, tzinfo=UTC)


def candidates(query, *sessions, embedder=None, times=None, changes=None, **options):
    """Each session is a list of "Speaker: text". Rows, ids and sessions are numbered in the order given.

    `times` has a time for each session, and `changes` other values for the fields of some rows.
    """
    embedder = embedder or load_embedder(DEFAULT_EMBEDDER)
    request, messages = Request(query, **options), list(_messages(sessions, times))
    speakers = sorted({message.speaker for _, message in messages if message.speaker in query})
    question = read_question(query, now=NOW, speakers=speakers, current_session=request.current_session)
    meaning, passages = meaning_of(embedder, question, ()), []
    for row, (position, message) in enumerate(messages):
        ((vector, sketch),) = sketched_documents(embedder, [message.text])
        own = frozenset(terms(message.text))
        fields = vars(features.decode(features.encode("n", message, None, message.text))) | {
            "position": position,
            "time": message.at and message.at.timestamp(),
            "terms": own,
            "replied_terms": frozenset(),
            "sketch": sketch,
            "sources": (),
            "cosine": float(np.dot(vector, meaning.vector)),
            "keyword": len(question.terms.keys() & own),
            "from_vector_index": True,
            "at_cut": False,
            "links": [],
        }
        passages.append(Passage(**fields | (changes or {}).get(row, {})))
    return plan_for(request, question).candidates(passages, meaning)


def apart(*texts):
    """Each of Ana's texts as a session of its own."""
    return [[f"Ana: {text}"] for text in texts]


def _messages(sessions, times):
    number = 0
    for session, turns in enumerate(sessions):
        at = datetime.fromisoformat(times[session]).replace(tzinfo=UTC) if times else None
        for position, turn in enumerate(turns):
            speaker, text = turn.split(": ", 1)
            yield (
                position,
                Message(id=f"{number:03}", session_id=str(session), speaker=speaker, text=text, at=at),
            )
            number += 1
