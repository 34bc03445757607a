"""The only way from a request to a namespace."""

import hashlib
import json
from collections.abc import Callable, Coroutine, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Depends, Header, Path, Request
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from kgmem import Report
from kgmem.interfaces.api import logs
from kgmem.service.backlog import Backlog
from kgmem.service.client import ServiceMemory
from kgmem.service.keys import ApiKey, Permission, covers, permits

_LACKS = {
    "write": "This key is read-only: it stores nothing and calls no LLM.",
    "erase": "This key may not remove or rewrite stored text. One made with --allow-erase may.",
}

Namespace = Annotated[str, Path(description="It may hold slashes, as they are or as %2F.")]
IdempotencyKey = Annotated[
    str | None,
    Header(min_length=1, max_length=255, description="The same key with the same body is stored once."),
]


@dataclass(frozen=True)
class Access:
    """A key in a namespace that it covers."""

    key: ApiKey
    namespace: str
    _client: ServiceMemory
    _backlog: Backlog | None

    @classmethod
    def of(cls, request: Request, namespace: str) -> "Access":
        state = request.app.state
        access = cls(request.scope["kgmem.key"], namespace, state.client, state.backlog)
        access.check_covers([namespace])
        return access

    def check_covers(self, namespaces: Iterable[str]) -> None:
        # Before any look at the store, so the reply is the same whether or not the namespace exists.
        if not all(covers(self.key, namespace) for namespace in namespaces):
            raise HTTPException(403, f"This key is only for {self.key.scope!r}.")

    def require(self, permission: Permission) -> None:
        if not permits(self.key, permission):
            raise HTTPException(403, _LACKS[permission])

    def require_llm(self) -> None:
        self.require("write")
        if not self._client.has_llm:
            raise HTTPException(409, "This server has no LLM. Its operator can start it with --llm.")

    def memory(self, shared: Iterable[str] = (), retry_key: str | None = None) -> ServiceMemory:
        self.check_covers(shared)
        memory = self._client.for_namespace(self.namespace, shared)
        return memory.for_request(may_rewrite=permits(self.key, "erase"), retry_key=retry_key)

    def changed(self, action: str, **details: object) -> None:
        logs.changed(self.key, self.namespace, action, **details)
        if self._backlog:
            self._backlog.wake()

    def stored(self, action: str, report: Report) -> None:
        self.changed(action, ids=report.ids, facts=report.facts, skipped=report.skipped)

    def forgot(self, selectors: Mapping[str, Any], counts: Mapping[str, int] | None) -> None:
        """`counts` is None if it was interrupted."""
        if selectors.get("dry_run"):
            return
        given = {name: value for name, value in selectors.items() if value}
        if "entity" in given:
            given["entity"] = True  # its name is among what was to be erased
        self.changed("forget", **given, erased=counts)


def retry_key(idempotency_key: str | None, body: BaseModel) -> str | None:
    """The body is part of it, so that a key used twice by mistake loses no write."""
    if idempotency_key is None:
        return None
    request = json.dumps([idempotency_key, body.model_dump(exclude_unset=True)], sort_keys=True)
    return hashlib.sha256(request.encode()).hexdigest()


def _needing(permission: Permission) -> Callable[..., Coroutine[Any, Any, Access]]:
    async def access(request: Request, namespace: Namespace) -> Access:
        granted = Access.of(request, namespace)
        granted.require(permission)
        return granted

    return access


Reader = Annotated[Access, Depends(_needing("read"))]
Writer = Annotated[Access, Depends(_needing("write"))]
Eraser = Annotated[Access, Depends(_needing("erase"))]
