"""The conversations that the statement model is fitted and measured on, and their labels.

Every label is a model's. data/talk/ holds conversations written for kgmem, with `{KL words}` around what
is worth keeping: K is the kind, L is how lasting it is from 0 to 2. `{KL- words}` is around a passing
remark that is not worth keeping, to teach what kind it is and that it passes. data/clause_labels.txt holds
labels for clauses of LoCoMo and LongMemEval, by hash, so that none of their text is here.
"""

import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from benchmarks.common import LOCOMO, LONGMEMEVAL, ROOT, SHARED_DATA
from kgmem.extract.statements.candidates import Candidate, candidates
from kgmem.extract.statements.pasted import own_words
from kgmem.formats import locomo
from kgmem.records import Message

DATA = ROOT / "benchmarks" / "data"
KIND_CODES = {"s": "state", "p": "preference", "e": "event", "n": "plan", "i": "instruction"}
DOUBTFUL = 0.3
LOCOMO_TEST = ("conv-43", "conv-49")

_MARK = re.compile(r"\{([speni])([012])([+-]?) ([^{}]+)\}")


class Label(NamedTuple):
    keep: float  # 0, 1 or DOUBTFUL
    kind: str | None = None
    lasting: float | None = None


@dataclass
class Conversation:
    name: str  # what must not be on both sides of a split
    source: str
    messages: list[Message]
    marks: dict[str, dict[str, Label]] = field(default_factory=dict)  # by message id, then by words
    observations: list[tuple[str, list[str]]] = field(default_factory=list)  # each with its turns
    answers: dict[str, str] = field(default_factory=dict)  # by the id of the message that gives it

    def candidates(self) -> Iterator[tuple[Message, Candidate]]:
        previous = ""
        for message in self.messages:
            if message.role == "user":
                for candidate in candidates(own_words(message.text), previous):
                    yield message, candidate
            previous = message.text


def talk(*, test: bool) -> list[Conversation]:
    """One conversation in five is kept for the test."""
    found = []
    for path in sorted((DATA / "talk").glob("*.txt")):
        for block in re.split(r"^# ", path.read_text(encoding="utf-8"), flags=re.MULTILINE)[1:]:
            name, _, body = block.partition("\n")
            if (zlib.crc32(name.encode()) % 5 == 0) == test:
                found.append(_marked(name, path.stem, body))
    return found


def _marked(name: str, source: str, body: str) -> Conversation:
    conversation = Conversation(name, source, [])
    for number, line in enumerate(body.strip().splitlines()):
        who, _, text = line.replace("\\n", "\n").partition(": ")
        role = "assistant" if who == "assistant" else "user"
        speaker = None if who == role else who
        message = Message(text=_MARK.sub(r"\4", text), id=f"{name}:{number}", role=role, speaker=speaker)
        conversation.messages.append(message)
        marks = conversation.marks[message.id] = {}
        for kind, lasting, sign, words in _MARK.findall(text):
            marks[words] = Label(float(sign != "-"), KIND_CODES[kind], int(lasting) / 2)
    return conversation


def locomo_sessions(*, test: bool) -> list[Conversation]:
    found = []
    for record in json.loads(LOCOMO.read_text(encoding="utf-8")):
        if (record["sample_id"] in LOCOMO_TEST) != test:
            continue
        for session in locomo.sessions(record):
            conversation = Conversation(record["sample_id"], "locomo", list(session.messages))
            for observed in record["observation"].get(f"{session.id}_observation", {}).values():
                for text, turns in observed:
                    conversation.observations.append((text, re.findall(r"D\d+:\d+", str(turns))))
            found.append(conversation)
    return found


def longmemeval_test() -> list[Conversation]:
    """The evidence for questions about what users said of themselves. The source is the question's type."""
    found = []
    for question in json.loads(gzip.decompress((SHARED_DATA / "longmemeval-facts-dev.json.gz").read_bytes())):
        found += _haystack(question)
    return found


def longmemeval_fitting() -> list[Conversation]:
    held_out = {conversation.name for conversation in longmemeval_test()}
    found = {}
    for path in sorted(LONGMEMEVAL.glob("*.json.gz")):
        for conversation in _haystack(json.loads(gzip.decompress(path.read_bytes()))):
            if conversation.name not in held_out:
                found[conversation.name] = conversation
    return list(found.values())


def _haystack(question: dict) -> Iterator[Conversation]:
    for name, turns in zip(question["haystack_session_ids"], question["haystack_sessions"], strict=True):
        conversation = Conversation(name, question["question_type"], [])
        for number, turn in enumerate(turns):
            message = Message(text=turn["content"], id=f"{name}:{number}", role=turn["role"])
            conversation.messages.append(message)
            if turn.get("has_answer") and message.role == "user":
                conversation.answers[message.id] = str(question["answer"])
        yield conversation


def clause_key(text: str) -> str:
    return hashlib.sha256(" ".join(re.findall(r"\w+", text.lower())).encode()).hexdigest()[:10]


def clause_labels() -> dict[str, Label]:
    """A line is a key, then "-" or a mark's code, which ends in "?" if the clause is doubtful."""
    labels = {}
    for line in (SHARED_DATA / "clauses-dev.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        labels[clause_key(row["text"])] = Label(row["worth_keeping"])
    for line in (DATA / "clause_labels.txt").read_text(encoding="utf-8").splitlines():
        key, code = line.split()
        if code == "-":
            labels[key] = Label(0)
        else:
            labels[key] = Label(DOUBTFUL if code.endswith("?") else 1, KIND_CODES[code[0]], int(code[1]) / 2)
    return labels
