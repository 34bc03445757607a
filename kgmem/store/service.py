"""What the workers of the HTTP service share: its keys, and their claims on sessions that wait to be read."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple, TypeAlias

from kgmem.store.connection import Database
from kgmem.store.statements import statement

Permission: TypeAlias = Literal["read", "write", "erase"]


@dataclass(frozen=True, kw_only=True)
class ApiKey:
    """It belongs to the database and to no namespace, so forgetting one leaves its keys."""

    id: str
    hash: str
    scope: str  # a namespace, or the start of some with a * after it
    permission: Permission  # each includes those before it
    created_at: str
    name: str | None = None
    revoked_at: str | None = None


class Claim(NamedTuple):
    """A worker's hold on a session, so that no other pays an LLM for the same messages."""

    namespace: str
    session_id: str
    holder: str


def add_keys(database: Database, keys: Iterable[ApiKey]) -> None:
    database.execute(statement("service.add_keys"), {"keys": list(map(asdict, keys))})


def key(database: Database, id: str) -> ApiKey | None:
    for row in database.read(statement("service.key"), {"id": id}):
        return ApiKey(**row["key"])
    return None


def keys(database: Database) -> list[ApiKey]:
    return [ApiKey(**row["key"]) for row in database.read(statement("service.keys"))]


def unclaimed(database: Database, holder: str, limit: int) -> list[Claim]:
    """The claims that could be made, in any namespace."""
    rows = database.read(statement("service.unclaimed"), {"limit": limit})
    return [Claim(row["namespace"], row["id"], holder) for row in rows]


def claim(database: Database, claim: Claim, seconds: float) -> int | None:
    """Take or renew it. Gives how many readings in a row have failed, or None if another worker has it."""
    for row in database.execute(statement("service.claim"), _parameters(claim, seconds)):
        return int(row["failures"])
    return None


def release(database: Database, claim: Claim, failures: int = 0, pause_seconds: float = 0) -> None:
    database.execute(statement("service.release"), _parameters(claim, pause_seconds) | {"failures": failures})


def _parameters(claim: Claim, seconds: float) -> dict[str, object]:
    namespace, id, holder = claim
    return {"ns": namespace, "id": id, "holder": holder, "milliseconds": round(1000 * seconds)}
