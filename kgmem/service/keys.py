"""The HTTP API's keys. They are kept in Neo4j, as hashes, so that every worker sees the same ones."""

import hashlib
import re
import secrets
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import get_args

from kgmem.errors import InvalidInputError, NotFoundError
from kgmem.store import service
from kgmem.store.connection import Database
from kgmem.store.service import ApiKey as ApiKey
from kgmem.store.service import Permission as Permission
from kgmem.validation import as_name

_SECRET = re.compile(r"kgmem_([0-9a-f]{12})_[0-9a-f]{64}")


class Keys:
    def __init__(self, database: Database) -> None:
        self._database = database

    def create(self, scope: str, permission: Permission, name: str | None = None) -> tuple[str, ApiKey]:
        """Gives the secret, which is never seen again, and its record."""
        id = secrets.token_hex(6)
        secret = f"kgmem_{id}_{secrets.token_hex(32)}"
        key = ApiKey(
            id=id,
            hash=_hash(secret),
            scope=as_scope(scope),
            permission=permission,
            created_at=_now(),
            name=None if name is None else as_name(name, "name"),
        )
        self.add([key])
        return secret, key

    def verified(self, secret: str) -> ApiKey | None:
        """Read afresh each time, so that a revocation holds at once."""
        shaped = _SECRET.fullmatch(secret)
        key = shaped and service.key(self._database, shaped[1])
        if key and not key.revoked_at and secrets.compare_digest(key.hash, _hash(secret)):
            return key
        return None

    def revoke(self, id_or_secret: str) -> ApiKey:
        shaped = _SECRET.fullmatch(id_or_secret.strip())
        key = service.key(self._database, shaped[1] if shaped else as_name(id_or_secret, "The key's id"))
        if key is None:
            raise NotFoundError("There is no such key; `kgmem api key list` gives their ids.")
        key = replace(key, revoked_at=key.revoked_at or _now())
        self.add([key])
        return key

    def all(self) -> list[ApiKey]:
        return service.keys(self._database)

    def add(self, keys: Iterable[ApiKey]) -> None:
        """Store the keys that are new, and the revocations of the others."""
        service.add_keys(self._database, keys)


def as_scope(scope: str) -> str:
    if "*" in as_name(scope, "The key's namespace")[:-1]:
        raise InvalidInputError(f"A * may only end a pattern, as in 'acme/*' or '*'; {scope!r} has another.")
    return as_name(scope, "The key's namespace")


def covers(key: ApiKey, namespace: str) -> bool:
    if key.scope.endswith("*"):
        return namespace.startswith(key.scope[:-1])
    return namespace == key.scope


def permits(key: ApiKey, needed: Permission) -> bool:
    order = get_args(Permission)
    return order.index(key.permission) >= order.index(needed)


def _hash(secret: str) -> str:
    # A secret is 256 random bits, so neither a salt nor a slow hash would add anything.
    return hashlib.sha256(secret.encode()).hexdigest()


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
