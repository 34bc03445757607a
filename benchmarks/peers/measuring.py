"""Runs one system's worker, and turns its outcome into figures."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.common import ROOT
from benchmarks.peers.environments import Environment
from benchmarks.peers.job import Conversation, Job, K, Turn
from benchmarks.peers.systems import KGMEM, System
from kgmem.evaluation import metrics
from kgmem.evaluation.questions import Corpus
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.embedders.hub import fetch
from kgmem.models.embedders.layout import read_layout
from kgmem.settings import cache_dir

# The JVM compiles a query's code only after it has run many times. Python has little to warm.
_WARM_UP_QUESTIONS = {True: 800, False: 40}

# A worker inherits no API key, no proxy and no setting of any of the systems.
_INHERITED = ("PATH", "SYSTEMROOT", "TMPDIR", "TEMP", "LANG", "SSL_CERT_FILE", "OMP_NUM_THREADS")
_QUIET = {
    "MEM0_TELEMETRY": "False",  # also stops its fetch of notices
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
}


@dataclass(frozen=True, kw_only=True, slots=True)
class Setting:
    """What is the same for every system. Each corpus holds only questions that have evidence."""

    warm_up: Corpus
    corpora: Sequence[Corpus]
    rankings: Mapping[str, str]  # kgmem's weights for each, by its name
    spacy_model: str
    uri: str
    auth: tuple[str, str]
    smoke: bool


def measure(system: System, environment: Environment, setting: Setting) -> dict[str, Any]:
    outcome = _run(system, environment, setting)
    own = load_embedder(DEFAULT_EMBEDDER).embed_query(setting.warm_up.questions[0].text)
    if not np.allclose(outcome["vector"], own, atol=1e-4):
        raise SystemExit(f"{system.package} embeds otherwise than kgmem. Mend benchmarks/peers/embedder.py.")
    parts = outcome["conversations"]
    questions = [question for corpus in setting.corpora for question in corpus.questions]
    found = [ids for part in parts for ids in part["found"]]
    recalls = [100 * metrics.recall(q.evidence, ids, K) for q, ids in zip(questions, found, strict=True)]
    search_ms = [ms for part in parts for ms in part["search_ms"]]
    return {
        "version": outcome["version"],
        "recall": fmean(recalls),
        "recall_interval": metrics.interval(recalls),
        "p50_ms": metrics.percentile(search_ms, 50),
        "p95_ms": metrics.percentile(search_ms, 95),
        "messages_per_s": count_messages(setting.corpora) / sum(part["ingest_s"] for part in parts),
        "package_mb": environment.package_mb,
        "as_run_mb": environment.as_run_mb,
    }


def count_messages(corpora: Sequence[Corpus]) -> int:
    return sum(len(session.messages) for corpus in corpora for session in corpus.sessions)


def _run(system: System, environment: Environment, setting: Setting) -> dict[str, Any]:
    layout = read_layout(fetch(DEFAULT_EMBEDDER))
    with tempfile.TemporaryDirectory(prefix="kgmem-peers-") as folder:
        job = Job(
            system=system.name,
            package=system.package,
            warm_up=_unlabelled(
                setting.warm_up, None if setting.smoke else _WARM_UP_QUESTIONS[system.uses_neo4j]
            ),
            conversations=[
                replace(_unlabelled(corpus), ranking=setting.rankings.get(corpus.name, "fitted"))
                for corpus in setting.corpora
            ],
            weights=layout.weights,
            tokenizer=layout.tokenizer,
            spacy_model=setting.spacy_model,
            uri=setting.uri,
            auth=setting.auth,
            folder=Path(folder),
        )
        job_file, outcome_file = Path(folder, "job.pickle"), Path(folder, "outcome.json")
        job_file.write_bytes(pickle.dumps(job))
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _QUIET
        variables |= dict.fromkeys(("HOME", "USERPROFILE", "FASTEMBED_CACHE_PATH"), folder)
        variables |= {"KGMEM_CACHE": str(cache_dir()), "KGMEM_SPACY_MODEL": setting.spacy_model}
        variables["PYTHONPATH"] = str(ROOT)
        # kgmem's own environment only gives its size: the code under test is this checkout's.
        python = sys.executable if system is KGMEM else environment.python
        command = [python, "-m", "benchmarks.peers.worker", job_file, outcome_file]
        if subprocess.run(command, cwd=folder, env=variables).returncode:
            raise SystemExit(f"{system.package} failed, as shown above. Nothing was saved.")
        return dict(json.loads(outcome_file.read_bytes()))


def _unlabelled(corpus: Corpus, asked: int | None = None) -> Conversation:
    """`asked` repeats the questions up to that number."""
    return Conversation(
        [[Turn(m.id, m.speaker, m.text, m.at) for m in session.messages] for session in corpus.sessions],
        [question.text for question in islice(cycle(corpus.questions), asked or len(corpus.questions))],
    )
