"""The HTTP API: a recall beside the client's own, then many clients on two workers, one of them killed."""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks.common import save, scratch_server
from benchmarks.timing import questions, seconds, talk
from kgmem.service.client import ServiceMemory

FULL_SECONDS = 300
MESSAGES = 1_000
KILLED_AT = 0.4  # of the run
MIX = {"add": 30, "recall": 35, "context": 15, "facts": 10, "messages": 8, "trespass": 2}
PLACES = ("Porto", "Ghent", "Leeds", "Graz", "Turku", "Cork", "Lyon", "Bergen")
SAYINGS = (
    "I moved to {}.",
    "I love the bakeries of {}.",
    "My sister works in {}.",
    "The train to {} was late.",
)
QUESTIONS = ("Where do I live?", "Where does my sister work?", "Which train was late?", "What is my ticket?")


@contextmanager
def serving(server: Mapping[str, Any], workers: int) -> Iterator[tuple[str, psutil.Process]]:
    environment = dict(os.environ)
    if server:
        environment |= {"NEO4J_URI": server["uri"], "NEO4J_PASSWORD": server["auth"][1]}
    command = [sys.executable, "-m", "kgmem", "api", "serve", "--port", "0", "--workers", str(workers)]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=environment, text=True, stdout=subprocess.PIPE, stderr=log) as process,
    ):
        try:
            while (logged := Path(log.name).read_text()).count("startup complete") < workers:
                if process.poll() is not None:
                    raise SystemExit(logged)
                time.sleep(0.2)
            yield process.stdout.readline().split()[-1], psutil.Process(process.pid)
        finally:
            process.terminate()


def overhead(client: ServiceMemory, server: Mapping[str, Any], count: int) -> dict[str, float]:
    """Each question is asked both ways, and they take turns to go first."""
    memory = client.for_namespace(f"api-{uuid.uuid4().hex[:8]}/recall")
    memory.ingest(talk(MESSAGES))
    headers = {"Authorization": f"Bearer {client.keys.create(memory.namespace, 'read')[0]}"}
    times: dict[str, list[float]] = {"client": [], "http": []}
    with serving(server, 1) as (url, _), httpx.Client(headers=headers, timeout=60, trust_env=False) as http:
        route = f"{url}/v1/namespaces/{memory.namespace}/recall"
        ways = {
            "client": memory.recall,
            "http": lambda query: http.post(route, json={"query": query}).raise_for_status().json(),
        }
        for number, query in enumerate(questions(2 * count)):
            for name in sorted(ways, reverse=number % 2 == 0):
                times[name].append(1000 * seconds(lambda: ways[name](query)))  # noqa: B023 - called at once
    memory.forget(everything=True)
    own, over_http = (statistics.median(times[name][count:]) for name in ways)  # the first half warms up
    return {"client_ms": own, "http_ms": over_http, "ratio": over_http / own}


@dataclass
class Caller:
    """One client. Each text that it writes has its namespace's mark, and each reply is searched for marks."""

    url: str
    keys: Mapping[str, str]
    chance: random.Random
    acknowledged: dict[tuple[str, str], str] = field(default_factory=dict)  # (namespace, id): text
    milliseconds: list[tuple[str, float]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def run(self, until: float) -> None:
        with httpx.Client(base_url=self.url, timeout=120, trust_env=False) as http:
            while time.monotonic() < until:
                [action] = self.chance.choices(list(MIX), list(MIX.values()))
                taken = seconds(lambda: self._act(http, action))  # noqa: B023 - called at once
                self.milliseconds.append((action, 1000 * taken))

    def _act(self, http: httpx.Client, action: str) -> None:
        namespace, other = self.chance.sample(list(self.keys), 2)
        saying = self.chance.choice(SAYINGS).format(self.chance.choice(PLACES))
        text = f"{saying} My ticket is {mark_of(namespace)}, number {uuid.uuid4().hex[:12]}."
        question = self.chance.choice(QUESTIONS)
        method, route, request = {
            "add": ("POST", f"{namespace}/messages", {"json": {"messages": text, "session_id": "chat"}}),
            "recall": ("POST", f"{namespace}/recall", {"json": {"query": question}}),
            "context": ("POST", f"{namespace}/context", {"json": {"messages": question}}),
            "facts": ("GET", f"{namespace}/facts", {}),
            "messages": ("GET", f"{namespace}/messages", {"params": {"session_id": "chat", "limit": 20}}),
            "trespass": ("POST", f"{other}/recall", {"json": {"query": question}}),
        }[action]
        headers = {"Authorization": f"Bearer {self.keys[namespace]}", "Idempotency-Key": uuid.uuid4().hex}
        if self.chance.random() < 0.05:  # else no client would ever reach the killed worker's replacement
            headers["Connection"] = "close"
        reply = self._retrying(
            http, http.build_request(method, f"/v1/namespaces/{route}", headers=headers, **request)
        )
        for mark in re.findall(r"tenant\d+", reply.text):
            self.counts["own_marks" if mark == mark_of(namespace) else "leaks"] += 1
        if reply.status_code != (403 if action == "trespass" else 200):
            self.counts["errors"] += 1
        elif action == "add":
            self.acknowledged[namespace, reply.json()["ids"][0]] = text

    def _retrying(self, http: httpx.Client, request: httpx.Request) -> httpx.Response:
        for _ in range(3):
            try:
                return http.send(request)
            except httpx.TransportError:
                self.counts["retries"] += 1
        return http.send(request)


def mark_of(namespace: str) -> str:
    return namespace.rpartition("/")[2]


def load(
    client: ServiceMemory, server: Mapping[str, Any], duration: float, clients: int, namespaces: int
) -> dict[str, Any]:
    run = f"api-{uuid.uuid4().hex[:8]}"
    names = [f"{run}/tenant{number}" for number in range(namespaces)]
    keys = {name: client.keys.create(name, "write")[0] for name in names}
    with serving(server, 2) as (url, parent), ThreadPoolExecutor(clients) as threads:
        callers = [Caller(url, keys, random.Random(seed)) for seed in range(clients)]
        started = time.monotonic()
        running = [threads.submit(caller.run, started + duration) for caller in callers]
        memory = _watch_and_kill(parent, started, duration)
        for each in running:
            each.result()
        taken = time.monotonic() - started

    counts = sum((caller.counts for caller in callers), Counter())
    times: dict[str, list[float]] = {"all": []}
    for caller in callers:
        for action, milliseconds in caller.milliseconds:
            times["all"].append(milliseconds)
            times.setdefault(action, []).append(milliseconds)
    return {
        "seconds": duration,
        "clients": clients,
        "namespaces": namespaces,
        "requests": len(times["all"]),
        "per_second": len(times["all"]) / taken,
        "p50_ms": statistics.median(times["all"]),
        "p95_ms": {action: sorted(each)[int(0.95 * len(each))] for action, each in times.items()},
        **{name: counts[name] for name in ("retries", "errors", "leaks", "own_marks")},
        **_audit(client, names, callers),
        **memory,
    }


def _watch_and_kill(parent: psutil.Process, started: float, duration: float) -> dict[str, Any]:
    """Kills one worker, and gives the other's resident memory at the end of each tenth of the run."""
    victim, survivor = _workers(parent)
    megabytes = []
    for tenth in range(1, 11):
        time.sleep(max(0, started + duration * tenth / 10 - time.monotonic()))
        megabytes.append(round(survivor.memory_info().rss / 2**20))
        if tenth == round(10 * KILLED_AT):
            victim.kill()
    return {
        "worker_mb": {"after_a_fifth": megabytes[1], "half_way": megabytes[4], "at_end": megabytes[-1]},
        "worker_mb_by_tenths": megabytes,
        "workers_at_end": len(_workers(parent)),
    }


def _workers(parent: psutil.Process) -> list[psutil.Process]:
    workers = []
    for child in parent.children():
        with suppress(psutil.ZombieProcess):
            if "spawn_main" in " ".join(child.cmdline()):
                workers.append(child)
    return workers


def _audit(client: ServiceMemory, names: Sequence[str], callers: Sequence[Caller]) -> dict[str, int]:
    """Compares the store with what was acknowledged, and empties the namespaces."""
    acknowledged, stored = {}, {}
    for caller in callers:
        acknowledged |= caller.acknowledged
    for name in names:
        memory = client.for_namespace(name)
        stored |= {(name, message.id): message.text for message in memory.messages()}
        memory.forget(everything=True)
    return {
        "writes": len(acknowledged),
        "lost": len(acknowledged.items() - stored.items()),
        "stored_twice": len(stored) - len(set(stored.values())),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=FULL_SECONDS, help="a shorter run is not saved")
    duration = parser.parse_args().seconds
    with scratch_server() as server, ServiceMemory(**server) as client:
        figures = {"recall": overhead(client, server, count=min(400, max(50, 2 * duration)))}
        print(json.dumps(figures), flush=True)
        figures["load"] = load(client, server, duration, clients=32, namespaces=200)
    print(json.dumps(figures, indent=1))
    if duration >= FULL_SECONDS:
        save("api", figures)
    if any(figures["load"][name] for name in ("lost", "stored_twice", "leaks", "errors")):
        raise SystemExit("Writes were lost or repeated, or replies were wrong.")


if __name__ == "__main__":
    main()
