"""Results go to standard output, and all else to standard error. No string is ever read as markup."""

import json
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from rich import box
from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from kgmem import Progress
from kgmem.interfaces.serialiser import Json, to_json

LOG_SECONDS = 5

# Control codes other than tab and newline, and the marks that reorder the text after them.
_ACTIVE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def inert(value: object) -> str:
    """A value as text that a terminal shows and does not obey."""
    return _ACTIVE.sub("\ufffd", str(value).replace("\r\n", "\n"))


def line(value: object, style: str = "", *, limit: int | None = None) -> Text:
    """A value as one inert line, cut at `limit` characters."""
    text = inert(" ".join(str(value).split()))
    if limit is not None and len(text) > limit:
        text = text[: limit - 1].rstrip() + "…"
    return Text(text, style)


def console(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def show(*parts: RenderableType) -> None:
    """Print each part on lines of its own. A bare line is never broken, so that it can be copied."""
    out = console()
    for part in parts:
        if isinstance(part, str):
            part = inert(part)
        out.print(part, soft_wrap=isinstance(part, str | Text))


def tell(message: object, label: str = "", style: str = "yellow") -> None:
    """One line on standard error."""
    text = Text.assemble((label and f"{label}: ", f"bold {style}"), line(message))
    console(stderr=True).print(text, soft_wrap=True)


def table(*columns: str | Column) -> Table:
    """An empty table in the command's style. Pass each cell that holds stored text through `line`."""
    folding = []
    for column in columns:
        folding.append(Column(column, overflow="fold") if isinstance(column, str) else column)
    return Table(*folding, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")


def details(rows: Mapping[str, object]) -> Table:
    """Labels beside their values, leaving out the empty ones."""
    grid = Table.grid(Column(style="dim", no_wrap=True), Column(overflow="fold"), padding=(0, 2))
    for label, value in rows.items():
        if value is not None and value != "":
            grid.add_row(line(label), value if isinstance(value, Text) else line(value))
    return grid


def counted(number: int, noun: str, plural: str | None = None) -> str:
    if number != 1:
        noun = plural or f"{noun}s"
    return f"{number:,} {noun}"


def print_json(value: object) -> None:
    """The output is ASCII, which any terminal or pipe can take."""
    sys.stdout.write(json.dumps(to_json(value), indent=2) + "\n")
    sys.stdout.flush()


def fields(record: object) -> Json:
    """A record's JSON object, to which a command can add keys."""
    made: Json = to_json(record)
    return made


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
        bars.TextColumn("{task.fields[left]}"),
    )
    hidden = not err.is_terminal
    with bars.Progress(*columns, console=err, transient=True, redirect_stdout=False, disable=hidden) as bar:
        task, doing = bar.add_task("Working", total=None, left=""), ""
        told = bar.get_time()
        first = told, 0  # the pace is taken from the first report on, which leaves out loading the models

        def advance(what: str, done: int, total: int | None) -> None:
            nonlocal task, doing, told, first
            now = bar.get_time()
            if what != doing:
                bar.remove_task(task)
                task = bar.add_task(line(what, limit=50).plain, total=None, left="")
                doing, first = what, (now, done)
            left = ""
            if total and first[1] < done < total:
                left = time_left((now - first[0]) * (total - done) / (done - first[1]))
            bar.update(task, completed=done, total=total, left=left)
            if hidden and now - told >= LOG_SECONDS:
                told = now
                tell(f"{what}: {done:,}" + (f" of {total:,}" if total else "") + (left and f", {left}"))

        yield advance


def time_left(seconds: float) -> str:
    if seconds < 100:
        return f"about {counted(max(round(seconds), 1), 'second')} left"
    if seconds < 100 * 60:
        return f"about {round(seconds / 60)} minutes left"
    return f"about {seconds / 3600:.1f} hours left"
