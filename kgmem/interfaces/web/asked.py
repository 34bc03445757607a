"""The bodies of the page's requests."""

from dataclasses import replace
from datetime import UTC, date, datetime, time
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from kgmem import Memory
from kgmem.browser import Window
from kgmem.records import FactKind, Scope, Undo

Count = Annotated[int, Field(ge=0, le=10**9)]
Day = Annotated[date, Field(lt=date.max)]


def handle(memory: Memory, namespace: str | None) -> Memory:
    """Only the namespace that the explorer was opened on reads the shared ones."""
    if namespace is None or namespace == memory.namespace:
        return memory
    return memory.for_namespace(namespace)


def end_of(day: date | None) -> datetime | None:
    """A date stands for its end in UTC, so that what began on it holds."""
    if day is None:
        return None
    return datetime.combine(day, time.max, UTC)


class InNamespace(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    namespace: str | None = None


class ById(InNamespace):
    id: str


class Paged(InNamespace):
    page: Annotated[int, Field(ge=1, le=10**7)] = 1
    skip: Count = 0

    def window(self, limit: int) -> Window:
        return Window(limit=limit, skip=self.skip + (self.page - 1) * limit)


# Asking


class Query(InNamespace):
    query: str
    scope: Scope = "all"


class Question(Query):
    steps: int = 1


class Around(ById, Paged):
    kind: str | None = None


class Turn(InNamespace):
    text: str
    max_tokens: Count = 1500


# Reading


class Person(InNamespace):
    subject: str | None = None


class Passage(ById):
    start: Count = 0
    end: Count = 0


class Listing(Paged):
    containing: str = ""

    def window(self, limit: int) -> Window:
        return replace(super().window(limit), containing=self.containing)


class DatedListing(Listing):
    on: Day | None = None


class BeliefListing(DatedListing):
    only_held: bool = False
    kind: FactKind | None = None


class EntityListing(ById, Paged):
    pass


# Changing


class Retraction(ById):
    reason: str


class Reinstatement(ById):
    undo: Undo | None = None


class NewBelief(InNamespace):
    subject: str
    predicate: str
    value: str
    since: Day | None = None


class Correction(ById):
    text: str


class Ending(ById):
    on: Day | None = None


class Merger(ById):
    other: str


class Target(ById):
    kind: Literal["message", "session", "document", "fact", "entity"]


class Erasure(Target):
    counts: dict[str, int]  # as they were shown
