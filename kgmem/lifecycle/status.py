"""`status`: the state of the server, the indexes, the models and the namespace, and what to do about it."""

import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace

from kgmem.backend import Backend
from kgmem.beliefs.queries import derived_facts, facts
from kgmem.errors import UnavailableError
from kgmem.lifecycle import upgrade
from kgmem.models.llm import Chat
from kgmem.protocols import Extractor
from kgmem.records import Fact
from kgmem.reports import Status
from kgmem.store import health, schema
from kgmem.store.graph import Graph
from kgmem.store.keys import FAR_FUTURE
from kgmem.store.namespaces import settings_of
from kgmem.store.schema import Generation, StoreState

# By the fields of `health.Pending`.
_UNFINISHED = {
    "embedding": "Items with no vector, found only by keyword: {count}. Run `kgmem extract{where}`.",
    "extraction": "Messages not read for facts: {count}. Run `kgmem extract --extractor llm{where}`.",
    "links": "Messages without their SIMILAR_TO links: {count}. Run `kgmem extract{where}`.",
    "incomplete_sessions": "Sessions only partly imported: {count}. Ingest their source again.",
    "restore": "A restore was interrupted. Run it again with the same file.",
    "forget": "Forgetting was interrupted. Run `kgmem forget --everything{where}` again.",
}


def status_of(
    backend: Backend, namespace: str, extractor: Extractor | None, chat: Chat | None, check: bool
) -> Status:
    try:
        state = schema.state_of(backend.database)
    except UnavailableError as error:
        return Status(
            ok=False, namespace=namespace, server={"uri": backend.database.uri}, problems=[str(error)]
        )
    graph = backend.graph(namespace).of_generation(state.current.generation)
    expected = schema.expected_indexes(backend.server, state.current.generation)
    if check and not schema.index_states(backend.database).keys() >= set(expected):
        schema.create_indexes(backend.database, backend.server, state.current)
    indexes = schema.index_states(backend.database)
    pending = asdict(health.pending(graph))
    settings = settings_of(graph)

    problems = [
        *_index_problems(indexes, expected),
        *_stuck_writers(backend, namespace),
        *_unfinished_work(pending, namespace),
        *_embedder_problems(backend, state),
    ]
    if check:
        problems += _broken_invariants(graph, state.current)

    notes = list(upgrade.notes(graph, _flags(namespace)))
    if backend.local_server:
        notes += backend.local_server.notes()
    server = {"uri": backend.database.uri, "version": backend.server.version}
    if address := backend.local_address:
        server["browser"] = address.browser
    return Status(
        ok=not problems,
        namespace=namespace,
        server=server,
        format_version=state.format_version,
        indexes=indexes,
        models={
            "embedder": state.current.embedder,
            "spacy": backend.pipeline.description,
            "extractor": _extractor_name(extractor),
            "llm": chat.name if chat else None,
        },
        settings={"user_name": settings.user_name, "stored_links": settings.stored_links},
        counts=asdict(health.counts(graph)),
        pending=pending,
        problems=problems,
        notes=notes,
    )


def _index_problems(states: Mapping[str, str], expected: Iterable[str]) -> Iterator[str]:
    for name in expected:
        state = states.get(name, "missing").lower()
        if state != "online":
            yield (
                f"The index {name} is {state}. "
                "If it stays so, drop it if it is there, and run `kgmem status --check` to make it again."
            )


def _stuck_writers(backend: Backend, namespace: str) -> Iterator[str]:
    try:
        writers = health.stuck_writers(backend.database, namespace)
    except UnavailableError as error:  # as in a cluster that serves reads but has no leader
        yield str(error)
        return
    for writer in writers:
        yield (
            f"A writer is stuck: {writer.client} has shown no sign of life for {writer.silent_seconds:.0f} "
            f"seconds, in the middle of a write. Resume it or end it. Its lock lapses after "
            f"{writer.lease_seconds:g} seconds, and the next write then takes it over."
        )


def _unfinished_work(pending: Mapping[str, int], namespace: str) -> Iterator[str]:
    for name, count in pending.items():
        if count:
            yield _UNFINISHED[name].format(count=count, where=_flags(namespace))


def _flags(namespace: str) -> str:
    """What names the namespace in a command."""
    if namespace == "default":
        return ""
    return f" --namespace {shlex.quote(namespace)}"


def _embedder_problems(backend: Backend, state: StoreState) -> Iterator[str]:
    if state.coming or state.stale_generations:
        target = state.coming or state.current
        yield f"A move to the embedder {target.embedder} is unfinished. Run `kgmem reembed` with it again."
    try:
        backend.embedder.embed_query("status")
    except Exception as error:  # noqa: BLE001 - a caller's embedder may raise anything, and this reports it
        yield f"The embedder fails: {error}"


def _broken_invariants(graph: Graph, current: Generation) -> Iterator[str]:
    damage = health.damage(graph, current.dimensions)
    stored = facts(graph, as_of=FAR_FUTURE, include_retracted=True, include_ended=True)
    differing = _without_successors(stored) ^ _without_successors(derived_facts(graph))
    broken = {
        "sessions are not one unbroken chain": damage.broken_chains,
        "nodes are joined to another namespace": damage.crossing_edges,
        "items lack a vector": damage.missing_vectors,
        "nodes have lost what they belong to": damage.orphans,
        "facts differ from their events": sorted({fact.id for fact in differing}),
    }
    for what, ids in broken.items():
        if ids:
            yield (
                f"{len(ids)} {what}, such as {ids[0]!r}. If the graph was changed outside kgmem, "
                "export this namespace and restore it into an empty one."
            )


def _without_successors(some_facts: Iterable[Fact]) -> set[Fact]:
    """A link between two timelines lives only in the graph, so events cannot give it."""
    return {replace(fact, superseded_by=None, updated_by=None) for fact in some_facts}


def _extractor_name(extractor: Extractor | None) -> str:
    if extractor is None:
        return "none"
    if isinstance(name := getattr(extractor, "name", None), str):
        return name
    return type(extractor).__name__
