"""Summaries and comparisons of runs, for a terminal."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from kgmem.interfaces.cli.terminal import counted, details, line, table

if TYPE_CHECKING:
    from kgmem.evaluation.results import AnswerResult

Figures: TypeAlias = Mapping[str, Any]

_NAMES = {"f1": "F1", "in_budget": "in budget"}
_TIME = "{name} {value:,.1f} ms"


def answer_line(result: "AnswerResult") -> Text:
    question = result.question
    score = next(iter(result.scores().values()))
    gold = "unanswerable" if question.unanswerable else question.answer
    mark = Text(f"{score:.2f}")
    if result.failure:
        mark = Text("fail", "red")
    elif score >= 0.5:
        mark.stylize("green")
    return Text("  ").join(
        [
            mark,
            line(f"{question.id} {question.category}", "dim"),
            line(question.text, limit=80),
            line(f"-> {result.failure or result.answer}", "bold", limit=120),
            line(f"(gold: {gold})", "dim", limit=80),
        ]
    )


def summary(figures: Figures) -> Iterator[RenderableType]:
    yield ""
    yield _scores(figures)
    yield ""
    refused = figures["scores"].get("refused")
    yield details(
        {
            "False premise": refused and f"{_score(refused)} refused, of {refused['questions']:,}",
            "Failures": figures.get("failures"),
            "Recall at": _listed(figures.get("recall_at"), "{name}: {value:.1f}"),
            "Search": _listed(figures["search_ms"], _TIME),
            "Answer": _listed(figures.get("answer_ms"), _TIME),
            "Mean tokens": _listed(figures["tokens"], "{value:,.0f} {name}"),
            "Settings": _listed(figures["settings"], "{name}={value}"),
            "Judge": ", ".join(figures.get("judges", ())),
        }
    )
    for sample in figures.get("samples", ()):
        yield ""
        yield details(
            {
                "Sample": sample["question"],
                "Gold": sample["gold"] or "unanswerable",
                "Answer": sample["answer"],
            }
        )
    yield from _notes(figures)


def comparison(figures: Figures) -> Iterator[RenderableType]:
    yield ""
    runs_a, runs_b = figures["runs"]
    sides = f"{counted(runs_a, 'run')} of A and {counted(runs_b, 'run')} of B"
    compared = {"Compared": f"{sides}, on {figures['questions']:,} questions"}
    for name, (a, b) in figures["changed"].items():
        compared[name] = f"A: {a}, B: {b}"
    yield details(compared)
    for metric, overall in figures["scores"].items():
        yield ""
        grid = table(_NAMES.get(metric, metric), *_numbers("A", "B", "B - A [95%]"), "verdict")
        rows = []
        for name, scores in figures["categories"].items():
            if metric in scores:
                rows.append((name, scores[metric]))
        if len(rows) == 1:  # it would repeat the overall row
            rows.clear()
        for name, row in [*rows, ("all", overall)]:
            change = f"{row['difference']:+.1f} [{row['low']:+.1f}, {row['high']:+.1f}]"
            grid.add_row(line(name), f"{row['a']:.1f}", f"{row['b']:.1f}", change, row["verdict"])
        yield grid
        floor = overall["noise_floor"]
        noise = "" if floor is None else f" Noise floor between repeats: {floor:.1f}."
        yield line(
            f"B is better on {overall['better']:,} questions and worse on {overall['worse']:,}.{noise}", "dim"
        )
    yield from _notes(figures)


def _scores(figures: Figures) -> Table:
    settings = figures["settings"]
    names = _NAMES | {
        "recall": f"recall@{settings.get('k')}",
        "recall_all": f"recall_all@{settings.get('k')}",
        "in_budget": f"in {settings.get('budget')} tokens",
    }
    headers = {}
    for metric in figures["scores"]:
        if metric != "refused":
            headers[metric] = line(names.get(metric, metric)).plain
    first = "recall" if figures["kind"] == "recall" else "f1"
    grid = table("category", *_numbers("questions", *headers.values()))
    for name, scores in [*figures["categories"].items(), ("all", figures["scores"])]:
        if first in scores:
            cells = []
            for metric in headers:
                cells.append(_score(scores.get(metric), interval=metric in (first, "judged")))
            grid.add_row(line(name), f"{scores[first]['questions']:,}", *cells)
    return grid


def _numbers(*headers: str) -> list[Column]:
    return [Column(header, justify="right", overflow="fold") for header in headers]


def _score(score: Figures | None, *, interval: bool = True) -> str:
    if score is None:
        return "-"
    if interval:
        return f"{score['mean']:.1f} [{score['low']:.1f}, {score['high']:.1f}]"
    return f"{score['mean']:.1f}"


def _listed(figures: Figures | None, form: str) -> str:
    parts = []
    for name, value in (figures or {}).items():
        if value is not None:
            parts.append(form.format(name=name, value=value))
    return ", ".join(parts)


def _notes(figures: Figures) -> Iterator[RenderableType]:
    if figures["notes"]:
        yield ""
    for note in figures["notes"]:
        yield line(f"Note: {note}", "yellow")
