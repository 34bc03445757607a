"""What a write did, and the exit code that says so."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from rich.text import Text

from kgmem import FileReport, Problem, Removal, Report
from kgmem.interfaces.cli.options import FAILED, INCOMPLETE
from kgmem.interfaces.cli.terminal import counted, details, line, show, tell

SHOWN = 20


def show_stored(report: Report, namespaces: Sequence[str], *, dry_run: bool = False) -> None:
    what = counted(len(report.ids), "message or document", "messages and documents")
    where = f"the namespace {namespaces[0]}" if len(namespaces) == 1 else f"{len(namespaces):,} namespaces"
    verb = "Would store" if dry_run else "Stored"
    if dry_run:
        _show_files(report.files)
    show(line(f"{verb} {what if report.ids else 'nothing new'} in {where}.", "bold"))
    _show_counts(
        report,
        namespaces=some(namespaces) if len(namespaces) > 1 else "",
        ids=some(report.ids) if dry_run else "",
    )
    _show_removals(report.removals, "Would remove" if dry_run else "Removed")


def show_extracted(report: Report) -> None:
    show(line("Some work is still pending." if report.pending else "Done. Nothing is left pending.", "bold"))
    _show_counts(report)


def conclude(report: Report) -> int:
    """Say what fell short, on standard error, and give the exit code."""
    _tell_encodings(report.files)
    _tell_passed_over(report.passed_over)
    shortfalls = {"Rejected": report.rejected, "Pending": report.errors}
    for label, problems in shortfalls.items():
        for problem in problems[:SHOWN]:
            tell(problem, label)
        if len(problems) > SHOWN:
            tell(f"and {len(problems) - SHOWN:,} more; --json lists them all.", label)
    if report.pending:
        tell(
            f"{counted(report.pending, 'item is', 'items are')} stored but not finished. "
            "Run `kgmem extract` with the same --namespace and --extractor.",
            "Pending",
        )
    if report.rejected and not (report.ids or report.skipped or report.removed):
        return FAILED
    return INCOMPLETE if report.rejected or report.pending else 0


def _show_files(files: Sequence[FileReport]) -> None:
    for file in files[:SHOWN]:
        sizes = {"session": file.sessions, "message": file.messages, "document": file.documents}
        rows = {
            "format": file.format,
            "encoding": file.encoding,
            "columns": ", ".join(f"{field}={header!r}" for field, header in file.columns.items()),
            "holds": ", ".join(counted(number, noun) for noun, number in sizes.items() if number),
            "speakers": ", ".join(file.speakers),
            "dates": "none",
        }
        if file.earliest and file.latest:
            rows["dates"] = f"{file.earliest:%Y-%m-%d %H:%M} to {file.latest:%Y-%m-%d %H:%M}"
        show(line(file.source, "bold"), details(rows))
        show(*(Text("  ") + line(turn, limit=100) for turn in file.opening), "")
    if len(files) > SHOWN:
        show(line(f"and {counted(len(files) - SHOWN, 'more file')}; --json shows them."), "")


def _tell_encodings(files: Sequence[FileReport]) -> None:
    by_encoding = defaultdict(list)
    for file in files:
        if file.encoding:
            by_encoding[file.encoding].append(file.source)
    for encoding, sources in by_encoding.items():
        tell(
            f"{some(sources, 3)}. If letters look wrong, import again with --encoding.", f"Read as {encoding}"
        )


def _tell_passed_over(problems: Sequence[Problem]) -> None:
    """One line for each reason."""
    by_reason = defaultdict(list)
    for problem in problems:
        by_reason[problem.reason].append(problem.place)
    for reason, places in islice(by_reason.items(), SHOWN):
        tell(f"{some(places, 3)}: {reason}", "Passed over")
    if len(by_reason) > SHOWN or any(len(places) > 3 for places in by_reason.values()):
        tell(f"{len(problems):,} in all; --json lists them.", "Passed over")


def _show_removals(removals: Sequence[Removal], verb: str) -> None:
    if not removals:
        return
    show(line(f"{verb} what its source no longer has:", "bold"))
    for removal in removals[:SHOWN]:
        show(line(f"  {removal.source}: {' '.join(removal.text.split())[:100]}"))
    if len(removals) > SHOWN:
        show(line(f"  and {len(removals) - SHOWN:,} more; --json lists them all."))


def _show_counts(report: Report, **first: str) -> None:
    counts = {
        "sessions": report.sessions,
        "facts": len(report.facts),
        "skipped": report.skipped,
        "of those, forgotten": report.forgotten,
        "removed": report.removed,
        "secrets masked": report.masked,
        "rejected": len(report.rejected),
        "pending": report.pending,
    }
    rows = first | {label: f"{count:,}" for label, count in counts.items() if count}
    llm = report.extraction
    if llm.calls or llm.parse_failed:
        rows["LLM"] = (
            f"{counted(llm.calls, 'call')} ({llm.llm_empty:,} empty), "
            f"{llm.input_tokens:,} tokens in, {llm.output_tokens:,} out"
        )
        rows["statements"] = (
            f"{llm.emitted:,} emitted, {llm.executed:,} executed, "
            f"{llm.parse_failed:,} unparsed, {llm.exec_failed:,} refused"
        )
        rows |= {f"dropped {n}": str(problem) for n, problem in enumerate(llm.rejected_lines[:3], 1)}
    if any(rows.values()):
        show(details(rows))


def some(names: Sequence[str], most: int = 10) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")
