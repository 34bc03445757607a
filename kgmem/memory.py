"""The client. It only joins the parts below it."""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO, Self, Unpack

import neo4j

from kgmem import answer as answering
from kgmem import recall as recalling
from kgmem.backend import Backend
from kgmem.beliefs import assertions
from kgmem.beliefs import queries as beliefs
from kgmem.context import run as prompting
from kgmem.context.search import Reader
from kgmem.extract.extractors import load_extractor
from kgmem.lifecycle import export, forget, reembed, restore, upgrade
from kgmem.lifecycle.status import status_of
from kgmem.models.llm import load_llm, require
from kgmem.protocols import LLM, Embedder, Extractor, Path, Progress, Turn
from kgmem.recall import RecallOptions as RecallOptions
from kgmem.records import (
    Context,
    Document,
    Entity,
    Fact,
    FactKind,
    Hit,
    Item,
    Message,
    Metadata,
    Neighbour,
    Scope,
    Session,
    Time,
    Undo,
)
from kgmem.reports import Forgotten, Report, Status
from kgmem.store import namespaces, reading
from kgmem.store.graph import Graph
from kgmem.validation import as_name, as_names
from kgmem.write import append, configure, merge, update
from kgmem.writer import Writer


class Memory:
    """Long-term memory, bound to one namespace. It is safe in threads and after a fork.

    With no `uri`, `driver` or NEO4J_URI it runs a local Neo4j, whose store is in `home`. Recall also reads
    the facts and documents of the `shared` namespaces. docs/reference/python.md describes every argument.
    """

    def __init__(
        self,
        namespace: str = "default",
        *,
        shared: Iterable[str] = (),
        uri: str | None = None,
        auth: tuple[str, str] | neo4j.Auth | None = None,
        database: str | None = None,
        driver: neo4j.Driver | None = None,
        home: Path | None = None,
        embedder: str | Embedder | None = None,
        llm: str | Sequence[str] | LLM | None = None,
        extractor: str | Extractor = "rules",
        ranking: Path = "fitted",
    ) -> None:
        self._bind(namespace, shared)
        self._chat = load_llm(llm)
        self._ranking = recalling.load_ranking(ranking)
        make_extractor = load_extractor(extractor, self._chat)
        self._backend = Backend(
            uri=uri, auth=auth, database=database, driver=driver, home=home, embedder=embedder
        )
        self._extractor = make_extractor(self._backend.pipeline)
        self._owns_backend = True

    @property
    def namespace(self) -> str:
        return self._namespace

    @property
    def shared(self) -> tuple[str, ...]:
        return self._shared

    def for_namespace(self, namespace: str, shared: Iterable[str] = ()) -> Self:
        """A handle on another namespace. It shares the connection and the models, and never closes them."""
        other = copy.copy(self)
        other._bind(namespace, shared)
        other._owns_backend = False
        return other

    def configure(self, *, user_name: str | None = None, stored_links: bool | None = None) -> None:
        """Set who "I" is when a turn names no speaker, and whether SIMILAR_TO links are stored."""
        configure.configure(self._writer, user_name, stored_links)

    def close(self) -> None:
        if self._owns_backend:
            self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Writing

    def add(
        self,
        messages: Turn | Sequence[Turn],
        *,
        session_id: str,
        at: Time | None = None,
        metadata: Metadata | None = None,
        trusted: bool = True,
    ) -> Report:
        """Append a string, a chat message (a dict, or an SDK's object) or a list of them to a session.

        Pass `trusted=False` unless the user's turns are as the user typed them, such as for what a model
        relays. `context` then never gives an instruction in them as one to follow.
        """
        return append.add(self._writer, messages, session_id, at, metadata, trusted)

    def ingest(
        self,
        source: Path | IO[bytes] | Session | Document | Iterable[Session | Document],
        *,
        format: str | None = None,
        conversation: str | None = None,
        prune: bool = False,
        dry_run: bool = False,
        mask_secrets: bool = True,
        encoding: str | None = None,
        columns: Mapping[str, str] | None = None,
        namespace_of: Callable[[Session | Document], str | None] | None = None,
        progress: Progress | None = None,
    ) -> Report:
        """Import a file, a folder or records. What is unchanged is skipped, and what changed is updated.

        `namespace_of` sorts files' sessions and documents into namespaces. None leaves one out.
        """
        from kgmem.write.sync import importing

        options = importing.Options(
            format, conversation, prune, encoding, columns, namespace_of, dry_run, mask_secrets, progress
        )
        return importing.ingest(source, options, self._namespace, lambda n: self.for_namespace(n)._writer)

    def update(self, id: str, *, text: str | None = None, metadata: Metadata | None = None) -> Report:
        """Correct a message or a document in its place. Its vectors, entities and facts follow.

        `metadata` replaces all that it had. What people retracted stays retracted.
        """
        return update.update(self._writer, id, text, metadata)

    def merge_entities(self, name: str, *others: str) -> Entity:
        """Say that the `others` are names for `name`. They are one thing from now on, in facts too."""
        return merge.merge_entities(self._writer, name, others)

    def extract(self, *, redo: bool = False, progress: Progress | None = None) -> Report:
        """Finish upgrades and pending work. `redo` reads every message again; what people decided stays."""
        return upgrade.extract(self._writer, redo=redo, progress=progress)

    # Reading

    def context(
        self,
        messages: Turn | Sequence[Turn],
        *,
        max_tokens: int = 1500,
        session_id: str | None = None,
        now: Time | None = None,
        where: Metadata | None = None,
    ) -> Context:
        """Prompt text for the next reply, given the turn to answer or the last few. It stores nothing.

        First come the user's standing instructions and the facts that matter most, which stay the same from
        turn to turn. Then comes what bears on the latest turn, if anything does. `session_id` names the
        conversation under way, and `where` keeps to items with that metadata.
        """
        reader = Reader(self._backend, self._namespace, self._shared, self._ranking)
        return prompting.context(
            reader, messages, max_tokens=max_tokens, session_id=session_id, now=now, where=where
        )

    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        scope: Scope = "all",
        session_id: str | None = None,
        current_session: str | None = None,
        speaker: str | None = None,
        since: Time | None = None,
        until: Time | None = None,
        where: Metadata | None = None,
        exclude: Iterable[str] = (),
        as_of: Time | None = None,
        now: Time | None = None,
        min_score: float | None = None,
        expand: bool = False,
        explain: bool = False,
    ) -> recalling.Recall:
        """The evidence for a question, best first. No LLM is called unless `expand` is set."""
        request = recalling.Request(
            query=query,
            limit=limit,
            scope=scope,
            session_id=session_id,
            current_session=current_session,
            speaker=speaker,
            since=since,
            until=until,
            where=where,
            exclude=exclude,
            as_of=as_of,
            now=now,
            min_score=min_score,
            explain=explain,
        )
        if expand:
            rewordings = answering.reword(require(self._chat), request.options.query)
            request = replace(request, rewordings=rewordings)
        return self._backend.with_current_embedder(
            lambda: recalling.recall(self._backend, self._namespace, self._shared, self._ranking, request)
        )

    def answer(
        self,
        question: str,
        *,
        steps: int = 1,
        kind: str | None = None,
        temperature: float | None = 0,
        max_tokens: int | None = 256,
        context_tokens: int | None = None,
        **options: Unpack[RecallOptions],
    ) -> answering.Answer:
        """A short answer with citations, in at most `steps` look-ups. It takes recall's options too."""
        if isinstance(excluded := options.get("exclude"), Iterator):
            options["exclude"] = tuple(excluded)  # each look-up reads it
        return answering.answer(
            question,
            look_up=lambda query: self.recall(query, **options),
            chat=require(self._chat),
            embed=self._backend.embedder.embed_query,
            steps=steps,
            kind=kind,
            temperature=temperature,
            max_tokens=max_tokens,
            context_tokens=context_tokens,
            now=options.get("now") or options.get("as_of"),
        )

    def profile(self, subject: str | None = None, *, max_tokens: int = 500) -> Context:
        """What is believed of a person and those close to them, as prompt text; by default of the user."""
        return prompting.profile(self._graph, subject, max_tokens)

    def similar(self, id: str, *, limit: int = 10) -> list[Hit]:
        """The items nearest in meaning to one."""
        return self._backend.with_current_embedder(
            lambda: recalling.similar(self._backend, self._namespace, id, limit)
        )

    def neighbours(self, id: str, *, limit: int = 50) -> list[Neighbour]:
        """The nodes one relationship away from an item, an entity or a session."""
        return reading.neighbours(self._graph, id, limit)

    def get(self, id: str, *, around: int = 0) -> Item | Entity:
        """An item or an entity. A message comes with `around` turns in its `before` and `after`."""
        return reading.get(self._graph, id, around)

    def messages(self, session_id: str | None = None, *, last: int | None = None) -> list[Message]:
        """A session's messages in order, or with no session the namespace's, in order of time."""
        return reading.messages(self._graph, session_id, last)

    def sessions(self, *, limit: int | None = None, before: Time | Session | None = None) -> list[Session]:
        """Sessions, newest first. For the next page, pass the last one as `before`."""
        return reading.sessions(self._graph, limit, before)

    def documents(self) -> list[Document]:
        return reading.documents(self._graph)

    def namespaces(self) -> list[str]:
        """The name of every namespace in the database."""
        return namespaces.names(self._graph)

    # Beliefs

    def assert_fact(
        self,
        subject: str,
        predicate: str,
        value: str | float,
        *,
        valid_from: Time | None = None,
        valid_to: Time | None = None,
        confidence: float = 1.0,
        sources: Iterable[str] = (),
        exclusive: bool | None = None,
    ) -> Fact:
        """Believe something, from now unless `valid_from` says otherwise."""
        return assertions.assert_fact(
            self._writer, subject, predicate, value, valid_from, valid_to, confidence, sources, exclusive
        )

    def end_fact(self, fact_id: str, *, at: Time | None = None) -> Fact:
        """Say that a fact stopped being true."""
        return assertions.end_fact(self._writer, fact_id, at)

    def retract(self, fact_id: str, *, reason: str) -> Fact:
        """Say that a fact never was true. What it had superseded is reopened."""
        return assertions.retract(self._writer, fact_id, reason)

    def reinstate(self, fact_id: str, *, undo: Undo | None = None) -> Fact:
        """Undo a fact's retraction, or else its ending. With `undo` to say which, it is safe to retry."""
        return assertions.reinstate(self._writer, fact_id, undo)

    def facts(
        self,
        subject: str | None = None,
        *,
        predicate: str | None = None,
        as_of: Time | None = None,
        known_at: Time | None = None,
        include_retracted: bool = False,
        include_ended: bool = False,
        kind: FactKind | None = None,
    ) -> list[Fact]:
        """What was true at `as_of`, as believed at `known_at`; both default to now."""
        return beliefs.facts(
            self._graph, subject, predicate, as_of, known_at, include_retracted, include_ended, kind
        )

    def history(self, fact_id: str) -> list[Fact]:
        """The fact with those that came before and after it, retracted ones too, oldest first."""
        return beliefs.history(self._graph, fact_id)

    # Control

    def forget(
        self,
        *,
        message_id: str | None = None,
        session_id: str | None = None,
        document_id: str | None = None,
        fact_id: str | None = None,
        entity: str | None = None,
        before: Time | None = None,
        everything: bool = False,
        keep_facts: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Forgotten:
        """Erase what exactly one selector names, with all that rested only on it."""
        return forget.forget(
            self._writer,
            dry_run,
            progress or (lambda label, done, total: None),
            keep_facts=keep_facts,
            message_id=message_id,
            session_id=session_id,
            document_id=document_id,
            fact_id=fact_id,
            entity=entity,
            before=before,
            everything=everything or None,
        )

    def export(self, path_or_file: Path | IO[str] | IO[bytes]) -> int:
        """Write the whole namespace as JSON Lines, and return the number of records."""
        return export.export(self._writer, path_or_file)

    def restore(
        self, path_or_file: Path | IO[str] | IO[bytes], *, progress: Progress | None = None
    ) -> Report:
        """Read an export into this namespace, which must be empty."""
        return restore.restore(self._writer, path_or_file, progress)

    def reembed(self, embedder: str | Embedder, *, progress: Progress | None = None) -> int:
        """Move the whole database to another embedder, and return the number of vectors made."""
        return reembed.reembed(self._backend, embedder, progress)

    def status(self, check: bool = False) -> Status:
        """The health check. `check` also verifies the graph's invariants, which reads the whole namespace."""
        return status_of(self._backend, self._namespace, self._extractor, self._chat, check)

    def _bind(self, namespace: str, shared: Iterable[str]) -> None:
        self._namespace = as_name(namespace, "namespace")
        self._shared = tuple(name for name in as_names(shared, "shared") if name != self._namespace)

    @property
    def _graph(self) -> Graph:
        return self._backend.graph(self._namespace)

    @property
    def _writer(self) -> Writer:
        return Writer(self._backend, self._namespace, self._extractor)
