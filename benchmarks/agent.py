"""The coding agents' hooks, run as an agent runs them: what a prompt is given, and how long that takes.

python -m benchmarks.agent quality [--python PYTHON] [--save]
python -m benchmarks.agent speed [--python PYTHON] [--earlier FOLDER] [--save]

PYTHON is that of an environment where the wheel is installed. FOLDER holds the source of release 0.1.0,
which is otherwise taken from git. All is done in a temporary home, and no agent is run.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import agent_data
from benchmarks.common import first_release_in, save
from benchmarks.timing import seconds
from kgmem.interfaces.agent.given import BYTES_A_TOKEN
from kgmem.server import LocalServer
from kgmem.settings import cache_dir, env
from kgmem.text.tokens import count_tokens

SETS = {"first": "agent_projects", "held_out": "agent_projects_held_out"}
CAPTURE_SECONDS = 900


class Machine:
    """A home in which kgmem is installed for both agents."""

    def __init__(self, home: Path, python: str) -> None:
        self.home, self._python = home, python
        self.env = os.environ | {"HOME": str(home), "KGMEM_CACHE": str(cache_dir())}
        self.env["KGMEM_HOME"] = str(home / "kgmem")
        for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", *(["PYTHONPATH"] * (python != sys.executable))):
            self.env.pop(name, None)
        self._commands = {}
        for agent, file in {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json"}.items():
            self.kgmem("agent", "install", agent, "--yes")
            hooks = json.loads((home / file).read_text())["hooks"]
            self._commands[agent] = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]

    def kgmem(self, *arguments: str, **variables: str) -> str:
        command = [self._python, "-P", "-m", "kgmem", *arguments]
        options: dict[str, Any] = {"cwd": self.home, "env": self.env | variables, "text": True}
        return subprocess.run(command, capture_output=True, check=True, **options).stdout

    def send(self, agent: str, folder: Path, event: str, **fields: str) -> str:
        payload = {"hook_event_name": event, "session_id": str(uuid.uuid4()), "cwd": str(folder)} | fields
        options: dict[str, Any] = {"cwd": folder, "env": self.env, "input": json.dumps(payload), "text": True}
        out = subprocess.run(self._commands[agent], shell=True, capture_output=True, check=True, **options)
        return json.loads(out.stdout)["hookSpecificOutput"]["additionalContext"] if out.stdout else ""

    def capture(self, projects: dict[str, Any]) -> dict[str, Path]:
        roots = {}
        for name, project in projects.items():
            roots[name], transcripts = agent_data.write_project(self.home, name, project)
            for id, path in transcripts.items():
                self.send(project["agent"], roots[name], "Stop", session_id=id, transcript_path=str(path))
        deadline = time.monotonic() + CAPTURE_SECONDS
        while self.status()["transcripts_waiting"]:
            if time.monotonic() > deadline:
                raise TimeoutError("The transcripts were not captured.")
            time.sleep(2)
        return roots

    def status(self) -> dict[str, Any]:
        """A silent hook counts only if it did not fail."""
        status = json.loads(self.kgmem("agent", "status", "--json"))
        if status["last_failure"]:
            raise RuntimeError(status["last_failure"])
        return dict(status)


@contextmanager
def machine(python: str) -> Iterator[Machine]:
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as home:
        try:
            yield Machine(Path(home), python)
        finally:
            for store in ("kgmem", "earlier"):
                LocalServer(Path(home, store)).stop()


def quality(on: Machine, data: dict[str, Any]) -> dict[str, Any]:
    roots = on.capture(data["projects"])
    found, silent, given, starts, strays = [], [], [], [], 0
    for name, project in data["projects"].items():
        ask = partial(on.send, project["agent"], roots[name] / "src", "UserPromptSubmit")
        texts = [on.send(project["agent"], roots[name], "SessionStart", source="startup")]
        starts.append(count_tokens(texts[0]))
        for prompt, evidence in project["questions"]:
            texts.append(ask(prompt=prompt))
            found.append(evidence in texts[-1])
            if not found[-1]:
                print(f"{name}: {'other text' if texts[-1] else 'nothing'} for {prompt!r}")
        given += filter(None, texts[1:])
        for prompt in data["unrelated"]:
            texts.append(ask(prompt=prompt))
            silent.append(not texts[-1])
            if texts[-1]:
                print(f"{name}: something for the unrelated {prompt!r}")
        strays += sum(any(line in text for line in _others_lines(data, name)) for text in texts)
    on.status()
    tokens = list(map(count_tokens, given))
    estimate = len("".join(given).encode()) / BYTES_A_TOKEN
    return {
        "questions": len(found),
        "evidence": statistics.mean(found),
        "unrelated": len(silent),
        "silent": statistics.mean(silent),
        "with_other_projects_text": strays,
        "prompt_tokens": statistics.mean(tokens),
        "start_tokens": statistics.mean(starts),
        "estimate_over_count": estimate / sum(tokens),
    }


def _others_lines(data: dict[str, Any], name: str) -> set[str]:
    """The opening of each prompt and reply that only another project has."""
    lines: dict[bool, set[str]] = {True: set(), False: set()}
    for other, project in data["projects"].items():
        for turns in project["conversations"]:
            for prompt, *_, reply in turns:
                lines[other == name] |= {text[:30] for text in (prompt, reply) if len(text) >= 30}
    return lines[False] - lines[True]


def speed(on: Machine, earlier: Path | None) -> dict[str, Any]:
    """In turns, each on a running server of its own, since 0.1.0 cannot open a newer store."""
    if env("NEO4J_URI"):
        sys.exit("Unset NEO4J_URI: this needs two stores.")
    earlier = earlier or first_release_in(on.home / "source")
    first_release = partial(on.kgmem, PYTHONPATH=str(earlier), KGMEM_HOME=str(on.home / "earlier"))
    project = agent_data.load()["projects"]["ledgerly"]
    root = on.capture({"ledgerly": project})["ledgerly"]
    first_release("ingest", str(on.home / "logs"))

    times: dict[str, list[float]] = {"prompt_hook": [], "earlier_recall": [], "stop_hook": []}
    for is_warm in (False, True, True):
        for prompt, _ in project["questions"]:
            hook = seconds(partial(on.send, "claude-code", root, "UserPromptSubmit", prompt=prompt))
            recall = seconds(partial(first_release, "recall", prompt))
            if is_warm:
                times["prompt_hook"].append(hook)
                times["earlier_recall"].append(recall)
    for path in (on.home / "logs" / "ledgerly").iterdir():
        stop = partial(on.send, "claude-code", root, "Stop", transcript_path=str(path))
        times["stop_hook"].append(seconds(stop))
        time.sleep(1)
    on.status()
    medians = {name: 1000 * statistics.median(each) for name, each in times.items()}
    return medians | {"ratio": medians["prompt_hook"] / medians["earlier_recall"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=["quality", "speed"])
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--earlier", type=Path)
    parser.add_argument("--set", choices=SETS, action="append")
    parser.add_argument("--save", action="store_true")
    options = parser.parse_args()
    with machine(options.python) as on:
        if options.part == "speed":
            figures = speed(on, options.earlier)
        else:
            figures = {name: quality(on, agent_data.load(SETS[name])) for name in options.set or SETS}
    print(json.dumps(figures, indent=1))
    if options.save:
        save(f"agent_{options.part}", figures)


if __name__ == "__main__":
    main()
