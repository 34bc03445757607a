"""`reembed`: another embedder's vectors are filled in beside the old ones, then switched to at once."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import partial

from kgmem.backend import Backend, as_embedder, generation_of, is_same_embedder
from kgmem.errors import InvalidInputError, ModelError
from kgmem.models.embedders import load_embedder
from kgmem.models.encoder import Encoder
from kgmem.protocols import Embedder, Progress
from kgmem.store import items, links, namespaces, pending, schema
from kgmem.store.schema import Generation
from kgmem.store.transaction import Transaction
from kgmem.writer import Writer

NEXT = "next_"  # the store records the coming embedder under this prefix, so that a move can resume


def reembed(backend: Backend, embedder: str | Embedder, progress: Progress | None) -> int:
    chosen = as_embedder(embedder)
    if chosen is None:
        raise InvalidInputError("reembed needs an embedder: a name or an object.")
    state = schema.state_of(backend.database)
    current = target = Generation.of(state)
    coming = Generation.of(state, NEXT) if NEXT + "generation" in state else None
    if coming and is_same_embedder(chosen, coming):
        target = coming
    elif not is_same_embedder(chosen, current):
        target = generation_of(chosen, state.get("last_generation", current.generation) + 1)
    # Generations whose vectors and index are to go: the old one, and any move that was given up.
    stale = {*state.get("stale_generations", ()), *(g.generation for g in (current, coming) if g)}
    stale.discard(target.generation)
    encoder = Encoder(target.generation, lambda: load_embedder(chosen) if isinstance(chosen, str) else chosen)
    no_next = {NEXT + field.name: None for field in fields(Generation)}

    made = 0
    if target != current:
        schema.update_state(
            backend.database,
            **{NEXT + name: value for name, value in asdict(target).items()},
            last_generation=target.generation,
            stale_generations=sorted(stale - {current.generation}),
        )
        if backend.server.filters_vectors:
            schema.create_vector_index(backend.database, target)
        made += _sweep(backend, encoder, (), progress)
    indexed = target.generation if backend.server.filters_vectors else None
    schema.update_state(
        backend.database,
        **asdict(target),
        **no_next,
        indexed_generation=indexed,
        stale_generations=sorted(stale),
    )
    backend.adopt(target, chosen)

    if stale:
        for generation in stale:
            schema.drop_vector_index(backend.database, generation)
        # Again, for what was written during the first sweep.
        made += _sweep(backend, encoder, sorted(stale), None)
        schema.update_state(backend.database, stale_generations=None)
    return made


def _sweep(backend: Backend, encoder: Encoder, stale: Sequence[int], progress: Progress | None) -> int:
    """Give every passage the encoder's vector, and take away those of the stale generations."""
    writers = [Writer(backend, name) for name in namespaces.names(backend.graph(""))]
    total = sum(writer.graph.column("health.count_items")[0] for writer in writers)
    made = done = 0
    for writer in writers:
        writer.commit(lambda tx: None)  # waits for a write that began under the old embedder
        for ids in items.pages(writer.graph):
            vectors = pending.missing_vectors(writer.graph, encoder, ids)
            writer.commit(partial(_store, vectors=vectors, ids=ids, stale=stale))
            if encoder.errors:
                raise ModelError(
                    f"{encoder.errors[0]} Nothing is lost: run reembed again to go on from here."
                )
            made, done = made + len(vectors.passages), done + len(ids)
            if progress:
                progress("Embedding", done, max(done, total))
    return made


def _store(tx: Transaction, vectors: pending.Vectors, ids: list[str], stale: Sequence[int]) -> None:
    pending.write_vectors(tx, vectors)
    for generation in stale:
        pending.drop_vectors(tx, generation, ids)
    if stale:
        links.drop(tx, ids)  # their scores are the old embedder's
        tx.embedded += pending.mark_embedded(tx, ids)
