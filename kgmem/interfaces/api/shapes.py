"""What requests hold, and the replies that are not one of kgmem's own records.

A request's fields are the Python method's arguments, and the client checks their values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, Json

from kgmem import Explanation, Fact, Hit, Message, Session
from kgmem.records import FactKind, Scope

MAX_SHARED = 20
MAX_PAGE = 1_000
MAX_TOKENS = 200_000


def _as_chat(turn: dict[str, Any]) -> dict[str, Any]:
    """The Python methods take a `Message` too, so what a reply gave can be sent back."""
    if "content" in turn or "text" not in turn:
        return turn
    return {"role": "user", "name": turn.get("speaker"), "content": turn["text"]} | turn


Time = Annotated[str | None, Field(description="An ISO date or time, in UTC if it has no zone.")]
Metadata = dict[str, Any] | None
Turn = str | Annotated[dict[str, Any], AfterValidator(_as_chat)]
Turns = Annotated[
    Turn | list[Turn],
    Field(
        description="The user's words, a chat message with role and content, a Message, or a list of those."
    ),
]
Shared = Annotated[
    list[str],
    Field(max_length=MAX_SHARED, description="Namespaces of this key whose facts and documents count too."),
]
Tokens = Annotated[int, Field(le=MAX_TOKENS)]


class Arguments(BaseModel):
    # A dropped field could be a filter, and a search would quietly widen.
    model_config = ConfigDict(extra="forbid")

    def given(self) -> dict[str, Any]:
        """As keywords for the client, whose own defaults hold for the rest."""
        return {name: getattr(self, name) for name in self.model_fields_set - {"shared"}}


class Body(Arguments):
    model_config = ConfigDict(strict=True)


class AddRequest(Body):
    messages: Turns
    session_id: str
    at: Time = None
    metadata: Metadata = None
    trusted: bool = Field(True, description="False unless the user's turns are as the user typed them.")


class UpdateRequest(Body):
    id: str
    text: str | None = None
    metadata: Metadata = None


class Search(Body):
    shared: Shared = []
    limit: int = 10
    scope: Scope = "all"
    session_id: str | None = None
    current_session: str | None = None
    speaker: str | None = None
    since: Time = None
    until: Time = None
    where: Metadata = None
    exclude: list[str] = []
    as_of: Time = None
    now: Time = None
    min_score: float | None = None
    expand: bool = Field(False, description="Have the LLM reword the question. Not for a read-only key.")
    explain: bool = False


class RecallRequest(Search):
    query: str


class AnswerRequest(Search):
    question: str
    steps: int = 1
    kind: str | None = None
    temperature: float | None = 0
    max_tokens: Tokens | None = 256
    context_tokens: Tokens | None = None


class ContextRequest(Body):
    messages: Turns
    shared: Shared = []
    max_tokens: Tokens = 1_500
    session_id: str | None = None
    now: Time = None
    where: Metadata = None


class AssertRequest(Body):
    subject: str
    predicate: str
    value: str | int | float
    valid_from: Time = None
    valid_to: Time = None
    confidence: float = 1.0
    sources: list[str] = []
    exclusive: bool | None = None


class RetractRequest(Body):
    fact_id: str
    reason: str


class ForgetRequest(Body):
    message_id: str | None = None
    session_id: str | None = None
    document_id: str | None = None
    fact_id: str | None = None
    entity: str | None = None
    before: Time = None
    everything: bool = False
    keep_facts: bool = False
    dry_run: bool = False


class IngestRequest(Arguments):
    file: UploadFile = Field(description="Its name is not used.")
    format: str | None = None
    conversation: str | None = None
    encoding: str | None = None
    columns: Json[dict[str, str]] | None = None
    dry_run: bool = False
    mask_secrets: bool = True


class ProfileQuery(Arguments):
    subject: str | None = None
    max_tokens: Tokens = 500


class FactsQuery(Arguments):
    subject: str | None = None
    predicate: str | None = None
    as_of: Time = None
    known_at: Time = None
    include_retracted: bool = False
    include_ended: bool = False
    kind: FactKind | None = None


class HistoryQuery(Arguments):
    fact_id: str


class PageQuery(Arguments):
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    cursor: str | None = Field(None, description="The `next` of the page before.")


class MessagesQuery(PageQuery):
    session_id: str


@dataclass(frozen=True)
class Hits:
    hits: Sequence[Hit]
    explanation: Explanation | None


@dataclass(frozen=True)
class Facts:
    facts: Sequence[Fact]


@dataclass(frozen=True)
class Sessions:
    sessions: Sequence[Session]
    next: str | None


@dataclass(frozen=True)
class Messages:
    messages: Sequence[Message]
    next: str | None


@dataclass(frozen=True)
class NamespaceStatus:
    """The part of `Status` that is the namespace's own. The rest names the server's addresses and files."""

    ok: bool
    namespace: str
    settings: Mapping[str, str | bool | None]
    counts: Mapping[str, int]
    pending: Mapping[str, int]
    notes: Sequence[str]


@dataclass(frozen=True)
class Health:
    ok: bool
