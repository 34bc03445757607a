"""200 hook calls, some at once and some killed, lose no turn and leave no process."""

import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest

from kgmem.interfaces.agent import transcripts
from kgmem.interfaces.agent.projects import project_of
from tests.agent.hooks import COMMAND

CONVERSATIONS, TURNS = 8, 12  # a start, and a prompt and a stop for each turn: 200 calls


@pytest.mark.slow
@pytest.mark.long
def test_no_turn_is_lost_and_no_process_is_left(hooks, shared_client):
    projects = [hooks.project, hooks.home / "blog"]
    (projects[1] / ".git").mkdir(parents=True)
    statuses, killed_captures = [], []

    def call(chance, event, session, project, **fields):
        with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as hook:
            hook.stdin.write(hooks.payload(event, session, cwd=project, **fields))
            hook.stdin.close()
            if chance.random() < 0.25:
                time.sleep(chance.uniform(0, 0.3))
                hook.kill()
        statuses.append(hook.returncode)
        for process in hooks.processes() if chance.random() < 0.05 else ():
            with suppress(psutil.Error):
                if process.cmdline()[-1].endswith("capture"):
                    process.kill()
                    killed_captures.append(process.pid)

    def converse(number):
        chance, session, project = random.Random(number), f"talk-{number}", projects[number % 2]
        agent, turns = ("claude-code", "codex")[number // 2 % 2], []
        call(chance, "SessionStart", session, project, source="startup")
        for turn in range(TURNS):
            turns.append([f"Why does job {number}-{turn} fail?", f"Job {number}-{turn} lacks a lock."])
            call(chance, "UserPromptSubmit", session, project, prompt=turns[-1][0])
            hooks.log(session, turns, agent=agent, project=project)
            call(chance, "Stop", session, project)
        return session, project, turns

    with ThreadPoolExecutor(CONVERSATIONS) as pool:
        held = list(pool.map(converse, range(CONVERSATIONS)))
    assert len(statuses) == 200
    assert set(statuses) == {0, -9}
    assert killed_captures

    # A conversation's last stop may be among the killed. Any later conversation makes that good.
    hooks.settle()
    hooks.send("SessionStart", "next", source="startup")
    hooks.settle()
    assert transcripts.waiting() == []
    for session, project, turns in held:
        memory = shared_client.for_namespace(project_of(project).namespace)
        assert [message.text for message in memory.messages(session)] == [
            text for turn in turns for text in turn
        ]
    for project in projects:
        assert shared_client.for_namespace(project_of(project).namespace).status(check=True).problems == []
