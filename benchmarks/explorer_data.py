"""A namespace of 100,000 messages and 30,000 beliefs, made once and kept.

The texts are blends, and a script stands in for the extractor. As in real stores, most beliefs are sentences.
"""

import random
from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from benchmarks.blends import TURNS_A_SESSION, Blender
from kgmem import Claim, Document, Excerpt, Extraction, Memory, Message, Session

MESSAGES = 100_000
MESSAGES_A_STEP = 2_500
MESSAGES_A_DOCUMENT = 100
SENTENCES, TYPED = 27, 3  # beliefs in every 100 messages
KINDS = ("state", "preference", "event", "event", "plan")
PREDICATES = ("likes", "owns", "uses", "has_friend", "plays", "dislikes", "speaks", "lives_in", "works_at")
_SYLLABLES = (
    "ba",
    "del",
    "fin",
    "gor",
    "hal",
    "ki",
    "lum",
    "mar",
    "no",
    "pel",
    "ru",
    "sta",
    "tor",
    "vë",
    "zo",
)
NAMES = ["".join(parts).title() for parts in product(_SYLLABLES, repeat=4)]


class Script:
    """An extractor that believes a fixed share of the messages."""

    def claims_in(self, excerpts: Iterable[Excerpt]) -> list[Claim]:
        claims = []
        for excerpt in excerpts:
            for message in excerpt.messages:
                if claim := _claim_in(message):
                    claims.append(claim)
        return claims

    def extract(self, excerpt: Excerpt, /) -> Extraction:
        return Extraction(claims=self.claims_in([excerpt]))


def _claim_in(message: Message) -> Claim | None:
    number = int(message.id)
    chance, turn = random.Random(number), number * 37 % 100
    sentence = Claim(
        subject=message.speaker or "", predicate="statement", value=message.text, sources=[message.id]
    )
    if turn < SENTENCES:
        return replace(sentence, kind=chance.choice(KINDS), lasting=chance.random())
    if turn < SENTENCES + TYPED:
        return replace(sentence, predicate=chance.choice(PREDICATES), value=NAMES[number * 7 % len(NAMES)])
    return None


def fill(memory: Memory, blender: Blender, messages: int) -> None:
    """It goes on from where an earlier run stopped."""
    memory.configure(user_name="Caroline")
    stored = memory.status().counts["messages"] // MESSAGES_A_STEP * MESSAGES_A_STEP
    for start in range(stored, messages, MESSAGES_A_STEP):
        stop = min(start + MESSAGES_A_STEP, messages)
        sessions = list(map(_numbered, blender.sessions(start, stop)))
        documents = []
        for session in sessions[:: MESSAGES_A_DOCUMENT // TURNS_A_SESSION]:
            documents.append(
                Document(id=f"notes-{session.id}", title=session.title, text=session.messages[0].text)
            )
        memory.ingest([*documents, *sessions])
        print(f"Stored {stop:,} messages", flush=True)
    # A few claims said the same as an earlier one.
    for number in range(memory.status().counts["facts"], messages * (SENTENCES + TYPED) // 100):
        memory.assert_fact("Caroline", "owns", f"stamp {number}")


def _numbered(session: Session) -> Session:
    first = int(session.id) * TURNS_A_SESSION
    messages = [replace(message, id=str(first + turn)) for turn, message in enumerate(session.messages)]
    return replace(session, title=" ".join(messages[0].text.split()[:5]), messages=messages)
