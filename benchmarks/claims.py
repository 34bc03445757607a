"""The claims gate. It fails if a document drifts from the saved results, or recall falls below its claim."""

import argparse
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from benchmarks import markers
from benchmarks.common import RESULTS, ROOT, SHARED_DATA, load, scratch_server

TOLERANCE = 1.0  # in points of recall@10


def documents(root: Path) -> list[Path]:
    return [root / "README.md", *sorted((root / "docs").rglob("*.md"))]


def write(root: Path, results: Path) -> None:
    for path in documents(root):
        text = path.read_text(encoding="utf-8")
        if (filled := markers.filled(text, results)) != text:
            path.write_text(filled, encoding="utf-8")
            print(f"Updated {path.relative_to(root)}")


def drift(root: Path, results: Path) -> Iterator[str]:
    for path in documents(root):
        if path.parent.name == "reference":  # generated, so its numbers are the code's own
            continue
        for line, fault in sorted(markers.faults(path.read_text(encoding="utf-8"), results)):
            yield f"{path.relative_to(root)}:{line}: {fault}"


def shortfalls(measured: Iterable[tuple[str, Mapping[str, Any]]], claims: Mapping[str, Any]) -> Iterator[str]:
    for name, fresh in measured:
        claim = claims.get(name)
        if claim is None or claim["questions"] != fresh["questions"]:
            yield f"{name}: no claim covers these {fresh['questions']} questions. Run benchmarks.recall."
        elif fresh["recall"] < claim["recall"] - TOLERANCE:
            yield (
                f"{name}: recall@10 is {fresh['recall']:.1f}, and the claim {claim['recall']:.1f}. "
                "Find what lowered it, or lower the claim with benchmarks.recall."
            )


def verdict(measured: Mapping[str, Mapping[str, Any]], claims: Mapping[str, Any]) -> Iterator[str]:
    """What a run that passed has shown, and what it has not."""
    yield "Checked: the figures in the documents match the saved results."
    for name, claim in claims.items():
        if not isinstance(claim, Mapping):
            continue
        subject = f"recall@10 on {name} ({claim['questions']} questions)"
        if name in measured:
            yield f"Measured: {subject} is {measured[name]['recall']:.1f}; saved, {claim['recall']:.1f}."
        else:
            yield f"Not measured: {subject}."
    yield "Not measured: every other saved figure, such as held-out recall, facts and speeds."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--write", action="store_true", help="fill the markers in, and check the documents only"
    )
    parser.add_argument("--docs-only", action="store_true", help="check the documents, and measure nothing")
    options = parser.parse_args()
    if options.write:
        write(ROOT, RESULTS)
    faults = list(drift(ROOT, RESULTS))
    claims = load("recall")
    measured = {}
    if not (faults or options.write or options.docs_only):
        from benchmarks.recall import measure

        # LoCoMo in the default scope takes minutes, and the small sets guard that scope.
        with scratch_server() as server:
            measured = dict(measure(server, budget=0, both_scopes=False))
        faults += shortfalls(measured.items(), claims)
    if faults:
        raise SystemExit("\n".join(faults))
    print("\n".join(verdict(measured, claims)))
    if not SHARED_DATA.exists():
        print(f"LoCoMo and LongMemEval are measured only if they are in {SHARED_DATA}.")


if __name__ == "__main__":
    main()
