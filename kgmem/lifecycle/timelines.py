"""Events in batches that each hold whole timelines, so that a commit leaves every fact right."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kgmem.beliefs.events import PART, Event, exclusivity, timeline_of
from kgmem.store.graph import Graph

EVENTS_A_BATCH = 500


def whole_timelines(graph: Graph, events: Sequence[Event]) -> Iterator[list[Event]]:
    exclusive = exclusivity(graph, [event.key for event in events])
    timelines = {event.id: timeline_of(event.key, exclusive) for event in events}
    linked = set()  # by a switch from one value to another
    for event in events:
        if event.successor:
            linked |= {timelines[event.id], timelines.get(event.successor)}

    groups = defaultdict(list)
    for event in events:
        timeline = timelines[event.id]
        if timeline in linked:
            timeline = timeline[: 2 * PART]  # its predicate and subject, which the other value shares
        groups[timeline].append(event)
    batch: list[Event] = []
    for group in groups.values():
        batch += group
        if len(batch) >= EVENTS_A_BATCH:
            yield batch
            batch = []
    if batch:
        yield batch
