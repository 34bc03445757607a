"""Installs the peers, and runs the same LoCoMo conversations through each of them and through kgmem."""

import argparse
import os
import tempfile
import time
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.common import LOCOMO, RESULTS, hardware, load, save, scratch_server
from benchmarks.peers.environments import megabytes, prepare
from benchmarks.peers.measuring import Setting, count_messages, measure
from benchmarks.peers.systems import KGMEM, SYSTEMS
from benchmarks.ranking import fitted_without
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus
from kgmem.models.embedders import DEFAULT_EMBEDDER, hub
from kgmem.server import download
from kgmem.server.distribution import NEO4J
from kgmem.settings import env

WARM_UP_MESSAGES = 100
SMOKE_MESSAGES, SMOKE_QUESTIONS = 20, 5


def main() -> None:
    options = _options()
    warm_up, corpora = _data(options.locomo, options.conversations, options.smoke)
    data = {
        "names": [corpus.name for corpus in corpora],
        "conversations": len(corpora),
        "messages": count_messages(corpora),
        "questions": sum(len(corpus.questions) for corpus in corpora),
    }
    spacy_model = _spacy_model()
    figures = _saved_figures(data) if options.only and not options.smoke else {}
    chosen = [system for system in SYSTEMS if not options.only or system.package in options.only]
    environments = [prepare(system) for system in chosen]
    with tempfile.TemporaryDirectory(prefix="kgmem-peers-") as folder, ExitStack() as stack:
        rankings = {}
        if KGMEM in chosen and not options.smoke:
            rankings = fitted_without(data["names"], Dataset(options.locomo), Path(folder))
        server = stack.enter_context(scratch_server())
        setting = Setting(
            warm_up=warm_up,
            corpora=corpora,
            rankings=rankings,
            spacy_model=str(spacy_model),
            uri=server.get("uri") or os.environ["NEO4J_URI"],
            auth=server.get("auth") or (env("NEO4J_USERNAME") or "neo4j", env("NEO4J_PASSWORD") or ""),
            smoke=options.smoke,
        )
        for system, environment in zip(chosen, environments, strict=True):
            started = time.monotonic()
            own = figures[system.name] = measure(system, environment, setting)
            print(
                f"{system.package} {own['version']}: recall@10 {own['recall']:.1f}%, "
                f"p50 {own['p50_ms']:.1f} ms, p95 {own['p95_ms']:.1f} ms, "
                f"{own['messages_per_s']:.0f} messages a second, "
                f"{own['as_run_mb']:.0f} MB (took {time.monotonic() - started:.0f} s)",
                flush=True,
            )
    downloads = {
        "neo4j": megabytes(download.fetch(NEO4J), "*.jar"),
        "embedder": megabytes(hub.fetch(DEFAULT_EMBEDDER)),
        "spacy": megabytes(spacy_model),
    }
    if not options.smoke:
        provenance = {"data": data, "one_run": len(chosen) == len(SYSTEMS)}
        save("peers", {**provenance, **figures, "ratios": _ratios(figures), "downloads_mb": downloads})


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--locomo", type=Path, default=LOCOMO, metavar="FILE", help="LoCoMo's JSON file")
    parser.add_argument("--conversations", type=int, default=2, metavar="N", help="the first N (default: 2)")
    parser.add_argument(
        "--only",
        action="append",
        choices=[system.package for system in SYSTEMS],
        help="run this system again and keep the others' saved figures; may be repeated",
    )
    parser.add_argument("--smoke", action="store_true", help="try a tiny slice and save nothing")
    return parser.parse_args()


def _data(path: Path, conversations: int, smoke: bool) -> tuple[Corpus, list[Corpus]]:
    """The start of the last conversation, to warm up on, and the conversations to measure."""
    if not path.exists():
        raise SystemExit(f"There is no {path}. Give LoCoMo's JSON file as --locomo.")
    corpora = [replace(c, questions=[q for q in c.questions if q.tests_recall]) for c in Dataset(path)]
    if not 1 <= conversations <= len(corpora):
        raise SystemExit(f"--conversations must be from 1 to {len(corpora)}.")
    if smoke:
        return _start(corpora[-1], SMOKE_MESSAGES, SMOKE_QUESTIONS), [
            _start(corpora[0], SMOKE_MESSAGES, SMOKE_QUESTIONS)
        ]
    return _start(corpora[-1], WARM_UP_MESSAGES), corpora[:conversations]


def _start(corpus: Corpus, messages: int, questions: int | None = None) -> Corpus:
    sessions = []
    for session in corpus.sessions:
        if messages > 0:
            sessions.append(replace(session, messages=session.messages[:messages]))
        messages -= len(session.messages)
    return replace(corpus, sessions=sessions, questions=corpus.questions[:questions])


def _spacy_model() -> Path:
    folder = Path(env("KGMEM_SPACY_MODEL") or "").expanduser().resolve()
    if not (folder / "config.cfg").is_file():
        raise SystemExit(
            "kgmem and mem0 share one spaCy pipeline. "
            "Set KGMEM_SPACY_MODEL to the folder of en_core_web_sm that holds its config.cfg."
        )
    return folder


def _saved_figures(data: Mapping[str, Any]) -> dict[str, Any]:
    saved = load("peers") if (RESULTS / "peers.json").is_file() else {}
    if saved.get("data") != data or saved.get("hardware") != hardware():
        raise SystemExit(
            "--only needs a saved run of these conversations on this hardware. Run without it first."
        )
    return {system.name: saved[system.name] for system in SYSTEMS}


def _ratios(figures: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, float]]:
    """kgmem's speed over each peer's: above 1, kgmem is the faster."""
    own = figures[KGMEM.name]
    return {
        name: {
            "query": peer["p50_ms"] / own["p50_ms"],
            "ingest": own["messages_per_s"] / peer["messages_per_s"],
        }
        for name, peer in figures.items()
        if name != KGMEM.name
    }


if __name__ == "__main__":
    main()
