"""Runs `kgmem agent hook` as an agent does, on invented transcripts."""

import json
import os
import subprocess
import sys
from contextlib import suppress

import psutil

from benchmarks.agent_data import FIRST_DAY, transcript
from kgmem.interfaces.agent.projects import project_of
from tests.support.processes import ROOT, eventually

COMMAND = [sys.executable, "-P", "-m", "kgmem", "agent", "hook"]


class Hooks:
    def __init__(self, home):
        self.home, self.project = home, home / "shop"
        self.namespace = project_of(self.project).namespace
        os.environ.update(PYTHONPATH=str(ROOT), STARTED_BY_TEST=str(home))

    def log(self, session, turns, *, agent="claude-code", project=None, began=FIRST_DAY):
        path = self.home / f"{session}.jsonl"
        text = transcript(agent, session, project or self.project, turns, began)
        have = path.read_text() if path.exists() else ""
        assert text.startswith(have)
        with path.open("a") as file:
            file.write(text[len(have) :])
        return path

    def payload(self, event, session="now", **fields):
        common = {"hook_event_name": event, "session_id": session, "cwd": self.project / "src"}
        return json.dumps(common | {"transcript_path": self.home / f"{session}.jsonl"} | fields, default=str)

    def send(self, event, session="now", **fields):
        out = self.run(self.payload(event, session, **fields).encode())
        if not out:
            return ""
        [(key, reply)] = json.loads(out).items()
        assert (key, reply["hookEventName"]) == ("hookSpecificOutput", event)
        return reply["additionalContext"]

    def ask(self, prompt, session="now", **fields):
        return self.send("UserPromptSubmit", session, prompt=prompt, **fields)

    def run(self, payload, *arguments):
        done = subprocess.run([*COMMAND, *arguments], input=payload, capture_output=True, timeout=120)
        assert (done.returncode, done.stderr) == (0, b"")
        return done.stdout

    def processes(self):
        """Those that hooks have left, but for a local Neo4j and its supervisor."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                is_kgmems = any(word.startswith("kgmem") for word in process.cmdline())
                is_left = is_kgmems and process.pid != os.getpid()
                if is_left and process.environ().get("STARTED_BY_TEST") == str(self.home):
                    found.append(process)
        return found

    def settle(self):
        eventually(lambda: not self.processes(), seconds=600)
