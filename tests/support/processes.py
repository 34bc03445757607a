"""Helpers for tests of real processes."""

import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).parents[2]


def python(code, *arguments):
    """Starts a Python process, to be used in a `with`. Its input and output are pipes of text."""
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=ROOT)


def eventually(condition, seconds=120):
    """Gives the condition's value once it is true. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never became true"
        time.sleep(0.05)
    return value
