"""`status`: the state of the server, the indexes, the models and the namespace, and what to do about it."""

import shlex
from collections.abc import Iterator
from dataclasses import asdict, replace

from kgmem.backend import Backend
from kgmem.beliefs.queries import derived_facts, facts
from kgmem.errors import UnavailableError
from kgmem.extract.rules import RuleExtractor
from kgmem.models.llm import Chat
from kgmem.protocols import Extractor
from kgmem.reports import Status
from kgmem.store import schema
from kgmem.store.graph import Graph
from kgmem.store.keys import FAR_FUTURE
from kgmem.store.namespaces import settings_of
from kgmem.store.schema import Generation

_COUNTS = {
    "Session": "sessions",
    "Message": "messages",
    "Document": "documents",
    "Summary": "summaries",
    "Fact": "facts",
    "Entity": "entities",
}
_PENDING = {
    "embedding": "Items with no vector, found only by keyword: {count}. Run `kgmem extract{where}`.",
    "extraction": "Messages not read for facts: {count}. Run `kgmem extract --extractor llm{where}`.",
    "links": "Messages without their SIMILAR_TO links: {count}. Run `kgmem extract{where}`.",
    "incomplete_sessions": "Sessions only partly imported: {count}. Ingest their source again.",
    "restore": "A restore was interrupted. Run it again with the same file.",
    "forget": "Forgetting was interrupted. Run `kgmem forget --everything{where}` again.",
}
_INVARIANTS = {
    "broken_chains": "sessions are not one unbroken chain",
    "crossing_edges": "nodes are joined to another namespace",
    "missing_vectors": "items lack a vector",
    "orphans": "nodes have lost what they belong to",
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
    current = Generation.of(state)
    graph = backend.graph(namespace).of_generation(current.generation)
    expected = schema.expected_indexes(backend.server, current.generation)
    if check and not schema.index_states(backend.database).keys() >= set(expected):
        schema.create_indexes(backend.database, backend.server, current)
    indexes, [pending] = schema.index_states(backend.database), graph("health.pending")

    problems = [
        f"The index {name} is {indexes.get(name, 'missing').lower()}. "
        "If it stays so, drop it if it is there, and run `kgmem status --check` to make it again."
        for name in expected
        if indexes.get(name) != "ONLINE"
    ]
    where = "" if namespace == "default" else f" --namespace {shlex.quote(namespace)}"
    problems += [_PENDING[name].format(count=count, where=where) for name, count in pending.items() if count]
    if coming := state.get("next_embedder") or (state.get("stale_generations") and current.embedder):
        problems.append(f"A move to the embedder {coming} is unfinished. Run `kgmem reembed` with it again.")
    try:
        backend.embedder.embed_query("status")
    except Exception as error:  # noqa: BLE001 - a caller's embedder may raise anything, and this reports it
        problems.append(f"The embedder fails: {error}")
    if check:
        problems += _broken_invariants(graph, current)

    server = {"uri": backend.database.uri, "version": backend.server.version}
    if address := backend.local_address:
        server["browser"] = address.browser
    return Status(
        ok=not problems,
        namespace=namespace,
        server=server,
        format_version=state["format_version"],
        indexes=indexes,
        models={
            "embedder": current.embedder,
            "spacy": backend.pipeline.description,
            "extractor": _name(extractor),
            "llm": chat.name if chat else None,
        },
        settings=asdict(settings_of(graph)),
        counts={name: row[label] for row in graph("health.counts") for label, name in _COUNTS.items()},
        pending=pending,
        problems=problems,
    )


def _broken_invariants(graph: Graph, current: Generation) -> Iterator[str]:
    broken = {
        what: graph.column(f"health.{name}", dimensions=current.dimensions)
        for name, what in _INVARIANTS.items()
    }
    stored = facts(graph, as_of=FAR_FUTURE, include_retracted=True, include_ended=True)
    # A link between two timelines lives only in the graph.
    unlinked = [{replace(fact, superseded_by=None) for fact in own} for own in (stored, derived_facts(graph))]
    broken["facts differ from their events"] = sorted({fact.id for fact in unlinked[0] ^ unlinked[1]})
    for what, ids in broken.items():
        if ids:
            yield (
                f"{len(ids)} {what}, such as {ids[0]!r}. If the graph was changed outside kgmem, "
                "export this namespace and restore it into an empty one."
            )


def _name(extractor: Extractor | None) -> str:
    if extractor is None:
        return "none"
    return "rules" if isinstance(extractor, RuleExtractor) else type(extractor).__name__
