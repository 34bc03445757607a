"""Brings better terms, features and extractors to text that is already stored.

A step goes through a namespace a page at a time, each under the lock, so reads and writes go on beside it
and an interrupted one resumes. What is written meanwhile is made by today's code, and needs no upgrade.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from kgmem.protocols import Progress
from kgmem.reports import Report
from kgmem.store import derived, items
from kgmem.store.graph import Graph
from kgmem.store.transaction import Transaction
from kgmem.write import pending
from kgmem.writer import Writer

ITEMS_A_PAGE = 200


class UpgradeStep(NamedTuple):
    version: str  # one of `derived.CURRENT`
    makes: str
    run: Callable[[Transaction, Sequence[str]], None]


# Facts are no step: reading messages again can cost LLM tokens and change beliefs, so it waits for `redo`.
STEPS = (UpgradeStep(derived.PASSAGES, "search terms and ranking features", derived.rewrite_passages),)


def extract(writer: Writer, *, redo: bool, progress: Progress | None) -> Report:
    """Upgrade what is due, then finish the pending work."""
    for step in _due(writer.graph):
        done = 0
        while count := writer.commit(partial(_next_page, step=step))[0]:
            done += count
            if progress:
                progress("Upgrading", done, None)
    report = pending.finish(writer, redo=redo, progress=progress)
    if redo and derived.FACTS not in derived.state_of(writer.graph).done:
        # Whatever is still unread is marked as such, and `status` has it among its problems.
        writer.commit(partial(_mark_done, version=derived.FACTS))
    return report


def notes(graph: Graph, flags: str) -> Iterator[str]:
    """What `status` says of it. `flags` name the namespace to the command."""
    state = derived.state_of(graph)
    for step in STEPS:
        if step.version not in state.done:
            verb = "finish" if state.begun == step.version else "make them again"
            yield (
                f"The {step.makes} are from an earlier release. Recall works; to {verb}, "
                f"run `kgmem extract{flags}`."
            )
    if derived.FACTS not in state.done:
        yield (
            "The facts are from an earlier release, which found fewer and kept no statements. To read the "
            f"messages again, run `kgmem extract --redo{flags}` or extract(redo=True). If an LLM found "
            "the facts, use that extractor again: redo withdraws what it does not find."
        )


def _due(graph: Graph) -> list[UpgradeStep]:
    done = derived.state_of(graph).done
    return [step for step in STEPS if step.version not in done]


def _next_page(tx: Transaction, step: UpgradeStep) -> int:
    """Gives how many items it took. Its place is stored with its work, so clients can share a step."""
    state = derived.state_of(tx)
    if step.version in state.done:
        return 0
    after = state.after if state.begun == step.version else None
    ids = items.page(tx, after or "", ITEMS_A_PAGE)
    if ids:
        step.run(tx, ids)
        derived.save_state(tx, state._replace(begun=step.version, after=ids[-1]))
    else:
        _mark_done(tx, step.version)
    return len(ids)


def _mark_done(tx: Transaction, version: str) -> None:
    done = {*derived.state_of(tx).done, version}.intersection(derived.CURRENT)
    derived.save_state(tx, derived.Versions(sorted(done)))
