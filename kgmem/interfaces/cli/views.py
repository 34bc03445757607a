"""Records, laid out for a person."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime

from rich.console import Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from kgmem import Explanation, Fact, Hit, Hop, Memory, Message, NotFoundError
from kgmem.interfaces.cli.terminal import details, line, table

TEXT_CHARACTERS = 400
SOURCES_SHOWN = 3


def day(time: datetime | None) -> str:
    return time.date().isoformat() if time else ""


def dotted(*parts: object) -> Text:
    return line(" · ".join(str(part) for part in parts if part), "dim")


def hit_list(hits: Iterable[Hit], namespace: str, *, ids: bool = True) -> Table:
    """Each hit's score and text, where it is from, and with `explain` why it came."""
    grid = Table.grid(Column(style="bold cyan", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for hit in hits:
        elsewhere = hit.namespace != namespace and f"from {hit.namespace}"
        rows = [
            Text(" ").join([_label(hit), line(hit.passage or hit.text, limit=TEXT_CHARACTERS)]),
            dotted(day(hit.at), elsewhere, ids and hit.session_id, ids and hit.id),
        ]
        if hit.outdated_by:
            rows.append(line(f"outdated: see {hit.outdated_by}", "yellow"))
        if shares := _shares(hit):
            rows.append(line(shares, "green"))
        if hit.path:
            rows.append(_path(hit.path))
        grid.add_row(f"{hit.score:.2f}", Group(*rows))
    return grid


def _shares(hit: Hit) -> str:
    """The signals that made its score, the largest first, without those that round to nothing."""
    parts = []
    for name, share in sorted(hit.shares.items(), key=lambda pair: -pair[1]):
        if abs(share) >= 0.005:
            parts.append(f"{name} {share:.0%}")
    return ", ".join(parts)


def _label(hit: Hit) -> Text:
    if hit.kind == "message":
        return line(f"{hit.speaker or hit.role}:", "bold")
    return line(f"({hit.title or hit.kind})", "magenta")


def _path(hops: Sequence[Hop]) -> Text:
    steps = []
    for hop in hops[:-1]:
        words = line(hop.text, limit=40).plain
        steps.append(f'{hop.via} → {hop.kind} "{words}"')
    return line("via " + " → ".join([*steps, hops[-1].via]), "blue")


def explanation_list(explanation: Explanation) -> Table:
    def pairs(values: Mapping[str, float], form: str) -> str:
        return ", ".join(f"{name} {value:{form}}" for name, value in values.items())

    periods = (f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M}" for start, end in explanation.periods)
    return details(
        {
            "terms": " ".join(explanation.terms),
            "speakers": ", ".join(explanation.speakers),
            "periods": ", ".join(periods),
            "intents": ", ".join(explanation.intents),
            "rewordings": " | ".join(explanation.rewordings),
            "candidates": pairs(explanation.candidates, ","),
            "milliseconds": pairs(explanation.milliseconds, ".1f"),
            "notes": " ".join(explanation.notes),
        }
    )


def state(fact: Fact) -> Text:
    now = datetime.now(UTC)
    if fact.retracted_at:
        return Text("retracted", "red")
    if fact.valid_from and fact.valid_from > now:
        return Text("future", "blue")
    if not fact.valid_to or now < fact.valid_to:
        return Text("current", "green")
    return Text("replaced" if fact.superseded_by else "ended", "yellow")


def period(fact: Fact) -> str:
    start, end = day(fact.valid_from), day(fact.valid_to)
    if start and end:
        return f"{start} to {end}"
    if start:
        return f"since {start}"
    return end and f"until {end}"


def fact_table(facts: Iterable[Fact]) -> Table:
    whole = Column("Since", no_wrap=True), Column("State", no_wrap=True)
    rows = table("Fact", *whole, Column("Id", style="dim", no_wrap=True))
    for fact in facts:
        text = Text.assemble(line(fact.subject), " ", line(fact.predicate, "cyan"), " ")
        text.append(line(fact.value, "bold", limit=TEXT_CHARACTERS))
        if fact.reason:
            text.append("\n").append(line(fact.reason, "dim", limit=TEXT_CHARACTERS))
        until = f"\n{day(fact.valid_to)}" if fact.valid_to and not fact.retracted_at else ""
        rows.add_row(text, day(fact.valid_from), state(fact) + until, line(fact.id))
    return rows


def history_list(memory: Memory, facts: Iterable[Fact], *, ids: bool = True) -> Table:
    """Each fact with its period, the words that it rests on, and why it was given up."""
    grid = Table.grid(Column(no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for fact in facts:
        title = line(fact.text, "bold", limit=TEXT_CHARACTERS)
        rows: list[RenderableType] = [Text("  ").join([title, dotted(period(fact), ids and fact.id)])]
        for source in fact.sources[:SOURCES_SHOWN]:
            rows.append(_quotation(memory, source, ids))
        if (more := len(fact.sources) - SOURCES_SHOWN) > 0:
            rows.append(Text(f"and {more:,} more", "dim"))
        if fact.reason:
            rows.append(line(f"Reason: {fact.reason}", limit=TEXT_CHARACTERS))
        grid.add_row(state(fact), Group(*rows))
    return grid


def _quotation(memory: Memory, source: str, with_id: bool) -> Text:
    try:
        item = memory.get(source)
    except NotFoundError:  # forgotten since the fact was read
        return dotted(source)
    if not isinstance(item, Message):
        return dotted(source)
    words = line(f'"{line(item.text, limit=TEXT_CHARACTERS).plain}"', "italic")
    return Text("  ").join([words, dotted(item.speaker or item.role, day(item.at), with_id and source)])
