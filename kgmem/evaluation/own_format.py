"""A user's own labelled questions: one JSON object, described in docs/guides/evaluation.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from pydantic import with_config

from kgmem import formats
from kgmem.errors import InvalidInputError
from kgmem.evaluation.metrics import is_refusal
from kgmem.evaluation.questions import FALSE_PREMISE, Corpus, Question, last_time
from kgmem.evaluation.shapes import shaped
from kgmem.formats.chat import to_message
from kgmem.formats.sessions import build, qualify
from kgmem.records import Document, Session
from kgmem.reports import Problem
from kgmem.validation import as_name, as_text, as_time

# A misspelt key would otherwise drop a label unseen.
_known_keys_only = with_config(extra="forbid")


@_known_keys_only
@dataclass
class _Question:
    question: str
    evidence: list[str] | None = None
    answer: str | int | float | None = None
    category: str = "other"
    now: str | None = None
    id: str | int | None = None


@_known_keys_only
@dataclass
class _Session:
    messages: list[Any]
    id: str | None = None
    at: str | None = None


@_known_keys_only
@dataclass
class _Document:
    id: str
    text: str
    title: str | None = None


@_known_keys_only
@dataclass
class _Set:
    questions: list[_Question]
    sessions: Sequence[_Session] = ()
    documents: Sequence[_Document] = ()
    files: Sequence[str] = ()
    name: str | None = None
    description: str | None = None  # for the file's readers


def corpus(record: Mapping[str, Any], name: str, folder: Path) -> Corpus:
    """`folder` is where the paths in `files` start."""
    labelled = shaped(_Set, record)
    sessions, documents, texts = [], [], {}
    for found in _records(labelled, folder):
        if isinstance(found, Document):
            documents.append(found)
        else:
            sessions.append(_with_ids(found))
            for message in sessions[-1].messages:
                if message.is_speech:
                    texts[message.id] = _plain(message.text)
    if not texts:
        raise InvalidInputError('There are no messages to ask about; give "sessions" or "files".')
    now = last_time(sessions)
    questions = []
    for number, label in enumerate(labelled.questions, 1):
        own_id = number if label.id is None else label.id
        questions.append(_question(label, f"{name}:{own_id}", texts, now))
    if len({question.id for question in questions}) < len(questions):
        raise InvalidInputError("Two questions have the same id; give each its own, or none.")
    return Corpus(name=name, sessions=sessions, documents=documents, questions=questions)


def _records(labelled: _Set, folder: Path) -> Iterator[Session | Document]:
    for number, session in enumerate(labelled.sessions, 1):
        session_id = as_name(session.id or f"session_{number}", "A session's id")
        yield build(
            session_id, map(to_message, session.messages), at=as_time(session.at, 'A session\'s "at"')
        )
    for document in labelled.documents:
        yield Document(id=document.id, text=document.text, title=document.title)
    for path in labelled.files:
        for record in formats.read(folder / path):
            if isinstance(record, Problem):
                raise InvalidInputError(str(record))
            yield record


def _with_ids(session: Session) -> Session:
    messages = []
    for position, message in enumerate(session.messages, 1):
        messages.append(replace(message, id=message.id or qualify(session.id, str(position))))
    return replace(session, messages=tuple(messages))


def _question(label: _Question, id: str, texts: Mapping[str, str], now: datetime | None) -> Question:
    answer = None if label.answer is None else as_text(str(label.answer), "An answer")
    question = Question(
        id=as_name(id, "A question's id"),
        text=as_name(label.question, f"Question {id}", 100_000),
        category=FALSE_PREMISE if answer and is_refusal(answer) else as_name(label.category, "category"),
        evidence=tuple(dict.fromkeys(_message_id(piece, texts, id) for piece in label.evidence or ())),
        answer=answer,
        now=as_time(label.now, f'The "now" of question {id}') or now,
    )
    if not (question.tests_recall or question.tests_answers):
        raise InvalidInputError(f'Question {id} has no label; give it "evidence", an "answer" or both.')
    return question


def _message_id(evidence: str, texts: Mapping[str, str], question_id: str) -> str:
    if evidence in texts:
        return evidence
    quoted = [id for id, text in texts.items() if _plain(evidence) in text]
    if len(quoted) != 1:
        raise InvalidInputError(
            f"The evidence {evidence!r:.80} of question {question_id} is in {len(quoted)} messages. "
            "Give a message's id, or words that only one message holds."
        )
    return quoted[0]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
