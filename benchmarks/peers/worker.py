"""Times one system, in a process of its own: `python -m benchmarks.peers.worker JOB OUTCOME`."""

import importlib
import json
import pickle
import socket
import sys
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.peers.job import Conversation, Job, Runner


def main(job_file: str, outcome_file: str) -> None:
    job: Job = pickle.loads(Path(job_file).read_bytes())
    refused = _refuse_hosts_but(urlsplit(job.uri).hostname)
    with importlib.import_module(f"benchmarks.peers.runners.{job.system}").running(job) as runner:
        _measure(runner, job.warm_up)
        outcome = {
            "version": version(job.package),
            "vector": runner.embed(job.warm_up.questions[0]),
            "conversations": [_measure(runner, conversation) for conversation in job.conversations],
        }
    if refused:  # a library may swallow the error, and carry on with a feature missing
        raise SystemExit(f"{job.package} tried to reach {', '.join(sorted(refused))}. Turn that off first.")
    Path(outcome_file).write_text(json.dumps(outcome), encoding="utf-8")


def _measure(runner: Runner, conversation: Conversation) -> dict[str, Any]:
    started = time.perf_counter()
    runner.ingest(conversation)
    ingest_s = time.perf_counter() - started
    found, search_ms = [], []
    for question in conversation.questions:
        started = time.perf_counter()
        found.append(runner.search(question))
        search_ms.append(1000 * (time.perf_counter() - started))
    runner.clear()
    return {"ingest_s": ingest_s, "search_ms": search_ms, "found": found}


def _refuse_hosts_but(allowed: str | None) -> set[str]:
    """A later release may call out in a new way. Python's HTTP clients all look their host up here."""
    refused: set[str] = set()
    look_up = socket.getaddrinfo

    def guarded(host: str, *arguments: Any, **options: Any) -> Any:
        if host != allowed:
            refused.add(str(host))
            raise socket.gaierror(f"The benchmark does not reach {host}.")
        return look_up(host, *arguments, **options)

    socket.getaddrinfo = guarded  # type: ignore[assignment]
    return refused


if __name__ == "__main__":
    main(*sys.argv[1:])
