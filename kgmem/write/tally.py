"""A Report in the making."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from kgmem.reports import ExtractionReport, FileReport, Problem, Removal, Report
from kgmem.store.transaction import Transaction


@dataclass
class Tally:
    ids: list[str] = field(default_factory=list)
    facts: dict[str, None] = field(default_factory=dict)
    sessions: dict[str, None] = field(default_factory=dict)
    skipped: int = 0
    forgotten: set[str] = field(default_factory=set)
    removals: list[Removal] = field(default_factory=list)
    masked: int = 0
    rejected: list[Problem] = field(default_factory=list)
    passed_over: list[Problem] = field(default_factory=list)
    files: list[FileReport] = field(default_factory=list)
    pending: int = 0
    errors: dict[Problem, None] = field(default_factory=dict)
    extraction: ExtractionReport = field(default_factory=ExtractionReport)

    def count(self, tx: Transaction, embedder_errors: Iterable[str] = ()) -> None:
        """Take in what a committed transaction did."""
        self.facts |= dict.fromkeys(tx.facts)
        self.pending += tx.unembedded
        for error in (*embedder_errors, *tx.encoder.errors):
            self.errors[Problem(place="embedder", reason=error)] = None

    def report(self) -> Report:
        return Report(
            ids=tuple(self.ids),
            facts=tuple(self.facts),
            sessions=len(self.sessions),
            skipped=self.skipped,
            forgotten=len(self.forgotten),
            removed=len(self.removals),
            removals=tuple(self.removals),
            masked=self.masked,
            rejected=tuple(self.rejected),
            passed_over=tuple(self.passed_over),
            files=tuple(self.files),
            pending=self.pending,
            errors=tuple(self.errors),
            extraction=self.extraction,
        )
