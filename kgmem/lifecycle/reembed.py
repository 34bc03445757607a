"""`reembed`: another embedder's vectors are filled in beside the old ones, then switched to at once."""

import logging
from collections.abc import Sequence
from functools import partial

from kgmem.backend import Backend, as_embedder, generation_of, is_same_embedder, loaded
from kgmem.errors import InvalidInputError, ModelError
from kgmem.models.encoder import Encoder
from kgmem.protocols import Embedder, Progress
from kgmem.store import health, items, links, namespaces, pending, schema
from kgmem.store.schema import Generation, StoreState
from kgmem.store.transaction import Transaction
from kgmem.writer import Writer

_log = logging.getLogger("kgmem")


def reembed(backend: Backend, embedder: str | Embedder, progress: Progress | None) -> int:
    chosen = as_embedder(embedder)
    if chosen is None:
        raise InvalidInputError("reembed needs an embedder: a name or an object.")
    database = backend.database
    state = schema.state_of(database)
    target = _target(state, chosen)
    stale = _stale_generations(state, target)
    encoder = Encoder(target.generation, lambda: loaded(chosen))

    made = 0
    if target != state.current:
        schema.begin_move(database, target, sorted(stale - {state.current.generation}))
        if backend.server.filters_vectors:
            schema.create_vector_index(database, target)
        made += _sweep(backend, encoder, (), progress)
    schema.switch_embedder(database, backend.server, target, sorted(stale))
    backend.adopt(target, chosen)

    if stale:
        for generation in stale:
            schema.drop_vector_index(database, generation)
        # Again, for what was written during the first sweep.
        made += _sweep(backend, encoder, sorted(stale), None)
        schema.end_move(database)
    if encoder.refused:
        _log.warning(
            "%s Texts left pending, and found by keyword only: %d.", encoder.errors[-1], encoder.refused
        )
    return made


def _target(state: StoreState, chosen: str | Embedder) -> Generation:
    if state.coming and is_same_embedder(chosen, state.coming):
        return state.coming
    if is_same_embedder(chosen, state.current):
        return state.current
    return generation_of(chosen, state.last_generation + 1)


def _stale_generations(state: StoreState, target: Generation) -> set[int]:
    """Those whose vectors and index are to go: the old one, and any move that was given up."""
    generations = {*state.stale_generations, state.current.generation}
    if state.coming:
        generations.add(state.coming.generation)
    return generations - {target.generation}


def _sweep(backend: Backend, encoder: Encoder, stale: Sequence[int], progress: Progress | None) -> int:
    """Give every passage the encoder's vector, and take away those of the stale generations."""
    writers = [Writer(backend, name) for name in namespaces.names(backend.graph(""))]
    total = sum(health.item_count(writer.graph) for writer in writers)
    made = done = encoder.refused = 0
    for writer in writers:
        writer.commit(lambda tx: None)  # waits for a write that began under the old embedder
        for ids in items.pages(writer.graph):
            vectors = pending.missing_vectors(writer.graph, encoder, ids)
            writer.commit(partial(_store, vectors=vectors, ids=ids, stale=stale))
            if encoder.outage:
                raise ModelError(f"{encoder.outage} Nothing is lost: run reembed again to go on from here.")
            made, done = made + len(vectors.passages), done + len(ids)
            if progress:
                progress("Embedding", done, max(done, total))
    if not stale and encoder.refused > total / 2:
        raise ModelError(f"{encoder.errors[-1]} It refused most texts, so the store keeps its embedder.")
    return made


def _store(tx: Transaction, vectors: pending.Vectors, ids: list[str], stale: Sequence[int]) -> None:
    pending.write_vectors(tx, vectors)
    for generation in stale:
        pending.drop_vectors(tx, generation, ids)
    if stale:
        links.drop(tx, ids)  # their scores are the old embedder's
        tx.embedded += pending.mark_embedded(tx, ids)
