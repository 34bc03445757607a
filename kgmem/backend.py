"""What the handles of one client share: the connection, the store's embedder and the spaCy pipeline."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn, TypeVar

import neo4j

from kgmem.errors import (
    ConflictError,
    EmbedderChangedError,
    InvalidInputError,
    KgmemError,
    ModelError,
    UnavailableError,
)
from kgmem.models.embedders import DEFAULT_EMBEDDER, canonical_name, hub, load_embedder
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Embedder
from kgmem.server import Address, Lease, LocalServer
from kgmem.settings import env, home_dir, is_off
from kgmem.store import schema
from kgmem.store.connection import Database, Endpoint
from kgmem.store.graph import Graph
from kgmem.store.schema import Generation

T = TypeVar("T")


class Backend:
    def __init__(
        self,
        *,
        uri: str | None,
        auth: Any,
        database: str | None,
        driver: neo4j.Driver | None,
        home: str | os.PathLike[str] | None,
        embedder: str | Embedder | None,
    ) -> None:
        self._chosen = as_embedder(embedder or env("KGMEM_EMBEDDER"))
        self._lease: Lease | None = None
        self.local_server: LocalServer | None = None
        self.pipeline = Pipeline()
        self.database = Database(self._locator(uri, auth, driver, home), database or env("NEO4J_DATABASE"))
        try:
            self.server = schema.server_of(self.database)
            self.current = self._accepted(schema.open_store(self.database, self.server, self._first_embedder))
        except BaseException:
            self.close()
            raise

    @property
    def local_address(self) -> Address | None:
        return self._lease.address if self._lease else None

    @property
    def embedder(self) -> Embedder:
        return self.embedder_of(self.current)

    def embedder_of(self, current: Generation) -> Embedder:
        """The store's embedder. One that cannot be loaded fails only when asked for a vector."""
        if isinstance(self._chosen, Embedder):
            return self._chosen
        if not current.loadable and not self._chosen:
            return _Absent.of(current, "it is an object of your own, so pass it as embedder=.")
        try:
            return load_embedder(current.embedder)
        except KgmemError as error:
            return _Absent.of(current, str(error))

    def graph(self, namespace: str) -> Graph:
        """A namespace's graph, for reading."""
        return Graph(self.database.read, namespace, self.current.generation)

    def with_current_embedder(self, work: Callable[[], T]) -> T:
        """Do work that uses vectors, and do it again if the store's embedder changed under it."""
        used = self.current
        try:
            return work()
        except (EmbedderChangedError, UnavailableError) as error:
            # The old embedder's index is dropped, which shows as a statement that the server refuses.
            refused = isinstance(error.__cause__, neo4j.exceptions.ClientError)
            if not (refused or isinstance(error, EmbedderChangedError)):
                raise
            self.current = self._accepted(schema.state_of(self.database).current)
            if self.current == used:
                raise
        return work()

    def adopt(self, generation: Generation, embedder: str | Embedder) -> None:
        """Go on with the embedder that this client has just moved the store to."""
        self._chosen, self.current = embedder, generation

    def close(self) -> None:
        self.database.close()
        if self._lease:
            self._lease.release()
            self._lease = None

    def _first_embedder(self) -> Generation:
        return generation_of(self._chosen or DEFAULT_EMBEDDER, 1)

    def _accepted(self, stored: Generation) -> Generation:
        chosen = self._chosen
        if not chosen or is_same_embedder(chosen, stored):
            return stored
        if not isinstance(chosen, str):
            chosen = f"{chosen.name} ({chosen.dimensions} dimensions)"
        raise ConflictError(
            f"This store's vectors come from the embedder {stored.embedder} ({stored.dimensions} "
            f"dimensions), not {chosen}. Open it with that one, then call reembed() or run "
            "`kgmem reembed` to change it."
        )

    def _locator(
        self, uri: str | None, auth: Any, driver: neo4j.Driver | None, home: str | os.PathLike[str] | None
    ) -> Callable[[], Endpoint] | neo4j.Driver:
        if [uri, driver, home].count(None) < 2:
            raise InvalidInputError("uri, driver and home each choose a server; give only one of them.")
        if not (uri or driver or home):
            uri = env("NEO4J_URI")
        if auth is not None and not uri:
            raise InvalidInputError("auth goes with uri or NEO4J_URI; give one of them too.")
        if driver is not None:
            if not isinstance(driver, neo4j.Driver):
                raise InvalidInputError("driver must be a synchronous neo4j.Driver.")
            return driver
        if uri:
            if auth is None and (password := os.environ.get("NEO4J_PASSWORD")):
                auth = (env("NEO4J_USERNAME") or "neo4j", password)
            endpoint = Endpoint(uri, auth)
            return lambda: endpoint
        if is_off("KGMEM_LOCAL_SERVER"):
            raise UnavailableError("KGMEM_LOCAL_SERVER=0 forbids the local server; set NEO4J_URI or uri=.")
        self.local_server = server = LocalServer(home_dir(home))
        return lambda: self._local_endpoint(server)

    def _local_endpoint(self, server: LocalServer) -> Endpoint:
        earlier, self._lease = self._lease, server.acquire(self._load_models)
        if earlier:
            earlier.release()
        address = self._lease.address
        return Endpoint(address.uri, (address.username, address.password), kill=server.kill)

    def _load_models(self) -> None:
        """Those that are likely to be used, if they need no download. A failure shows when one is."""
        with suppress(KgmemError):
            if self._chosen in (None, DEFAULT_EMBEDDER) and hub.folder_of(DEFAULT_EMBEDDER).is_dir():
                load_embedder(DEFAULT_EMBEDDER)
            self.pipeline.load()


def as_embedder(value: object) -> str | Embedder | None:
    if isinstance(value, str | os.PathLike):
        return canonical_name(os.fspath(value))
    if value is None or isinstance(value, Embedder):
        return value
    raise InvalidInputError(
        "embedder must be a name, or an object with name, dimensions, max_tokens, embed_query and "
        "embed_documents."
    )


def is_same_embedder(embedder: str | Embedder, stored: Generation) -> bool:
    if isinstance(embedder, str):
        return embedder == stored.embedder
    return (embedder.name, embedder.dimensions) == (stored.embedder, stored.dimensions)


def loaded(embedder: str | Embedder) -> Embedder:
    return load_embedder(embedder) if isinstance(embedder, str) else embedder


def generation_of(embedder: str | Embedder, number: int) -> Generation:
    model = loaded(embedder)
    if not 0 < model.dimensions <= schema.MAX_DIMENSIONS:
        raise InvalidInputError(
            f"The embedder {model.name} has {model.dimensions} dimensions; choose one with at most "
            f"{schema.MAX_DIMENSIONS}."
        )
    loadable = isinstance(embedder, str) or model.name == DEFAULT_EMBEDDER
    return Generation(number, model.name, int(model.dimensions), int(model.max_tokens), loadable)


@dataclass(frozen=True)
class _Absent:
    """Stands in for an embedder that cannot be loaded, so that text is still stored and found by keyword."""

    name: str
    dimensions: int
    max_tokens: int
    reason: str

    @classmethod
    def of(cls, stored: Generation, reason: str) -> "_Absent":
        return cls(stored.embedder, stored.dimensions, stored.max_tokens, reason)

    def embed_query(self, text: str) -> NoReturn:
        raise ModelError(f"The store's embedder {self.name} is not available: {self.reason}")

    def embed_documents(self, texts: Sequence[str]) -> NoReturn:
        self.embed_query("")
