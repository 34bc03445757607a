"""Results go to standard output, and all else to standard error. No string is ever read as markup."""

import dataclasses
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from kgmem import Progress

LOG_SECONDS = 5

# Control codes other than tab and newline, and the marks that reorder the text after them.
_ACTIVE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(value: object) -> str:
    """A value as text that a terminal shows and does not obey."""
    return _ACTIVE.sub("\ufffd", str(value).replace("\r\n", "\n"))


def line(value: object, style: str = "", *, limit: int | None = None) -> Text:
    """A value as one inert line, cut at `limit` characters."""
    text = inert(" ".join(str(value).split()))
    return Text(text if limit is None or len(text) <= limit else text[: limit - 1].rstrip() + "…", style)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(*parts: RenderableType) -> None:
    """Print each part on lines of its own. A bare line is never broken, so that it can be copied."""
    out = console()
    for part in parts:
        out.print(inert(part) if isinstance(part, str) else part, soft_wrap=isinstance(part, str | Text))


def tell(message: object, label: str = "", style: str = "yellow") -> None:
    """One line on standard error."""
    text = Text.assemble((label and f"{label}: ", f"bold {style}"), line(message))
    console(stderr=True).print(text, soft_wrap=True)


def table(*columns: str | Column) -> Table:
    """An empty table in the command's style. Pass each cell that holds stored text through `line`."""
    folding = (Column(column, overflow="fold") if isinstance(column, str) else column for column in columns)
    return Table(*folding, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")


def details(rows: Mapping[str, object]) -> Table:
    """Labels beside their values, leaving out the empty ones."""
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, value in rows.items():
        if value is not None and value != "":
            grid.add_row(line(label), value if isinstance(value, Text) else line(value))
    return grid


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def print_json(value: object) -> None:
    """Records become objects and times ISO text. The output is ASCII, which any terminal or pipe can take."""
    sys.stdout.write(json.dumps(value, default=_json_value, indent=2) + "\n")
    sys.stdout.flush()


def fields(record: object) -> dict[str, object]:
    if not dataclasses.is_dataclass(record):
        raise TypeError(f"{type(record).__name__} has no JSON form")
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def _json_value(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return dict(value)
    return list(value) if isinstance(value, Sequence) else fields(value)


@contextmanager
def progress() -> Iterator[Progress]:
    """A `progress=` callback. It draws a bar on a terminal, and elsewhere prints a line now and then."""
    from rich import progress as bars

    err = console(stderr=True)
    columns = (
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    hidden = not err.is_terminal
    with bars.Progress(*columns, console=err, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task, doing, told = bar.add_task("Working", total=None), "", bar.get_time()

        def advance(what: str, done: int, total: int | None) -> None:
            nonlocal task, doing, told
            if what != doing:
                bar.remove_task(task)
                task, doing = bar.add_task(line(what, limit=50).plain, total=None), what
            bar.update(task, completed=done, total=total)
            if hidden and bar.get_time() - told >= LOG_SECONDS:
                told = bar.get_time()
                tell(f"{what}: {done:,}" + (f" of {total:,}" if total else ""))

        yield advance
