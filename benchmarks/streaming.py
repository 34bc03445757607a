"""Peak memory while reading a 50 MB and a 500 MB file of each streamed shape. Needs Linux or macOS.

python -m benchmarks.streaming
"""

import json
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import save
from kgmem.formats import read
from kgmem.reports import Problem

SIZES_MB = {"small": 50, "large": 500}
TURNS = 20
TEXT = "The dinghy needs a new rudder before the spring tides come in. " * 30
ROLES = ("user", "assistant")


def chatgpt(number: int) -> str:
    tree = {
        str(turn): {
            "parent": str(turn - 1),
            "message": {"author": {"role": ROLES[turn % 2]}, "content": {"parts": [TEXT]}},
        }
        for turn in range(TURNS)
    }
    return json.dumps({"id": f"c{number}", "current_node": str(TURNS - 1), "mapping": tree})


def chat_lines(number: int) -> str:
    turns = ({"session_id": number, "role": ROLES[turn % 2], "content": TEXT} for turn in range(TURNS))
    return "".join(json.dumps(turn) + "\n" for turn in turns)


def table(number: int) -> str:
    return "".join(f"{number},{ROLES[turn % 2]},{TEXT}\n" for turn in range(TURNS))


def markdown(number: int) -> str:
    return f"# Section {number}\n\n" + f"{TEXT}\n\n" * TURNS


# Each shape's opening, record, separator and ending.
SHAPES: dict[str, tuple[str, Callable[[int], str], str, str]] = {
    "chatgpt": ("[", chatgpt, ",", "]"),
    "chat_lines": ("", chat_lines, "", ""),
    "csv": ("session,role,text\n", table, "", ""),
    "markdown": ("", markdown, "", ""),
}


def write(path: Path, shape: str, megabytes: int) -> int:
    """Writes the file and says how many records it holds."""
    opening, record, separator, ending = SHAPES[shape]
    numbers: Iterator[int] = count()
    with path.open("wb") as file:
        file.write((opening + record(next(numbers))).encode())
        while file.tell() < megabytes * 10**6:
            file.write((separator + record(next(numbers))).encode())
        file.write(ending.encode())
    return next(numbers)


def read_all(path: Path) -> tuple[int, float]:
    """How many records were read, and this process's peak resident memory in MB."""
    found = sum(not isinstance(result, Problem) for result in read(path))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found, peak * (1 if sys.platform == "darwin" else 1024) / 10**6


def measure(shape: str, megabytes: int) -> float:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        path = Path(folder, "history")
        written = write(path, shape, megabytes)
        found, peak = fresh.submit(read_all, path).result()
    if found != written:
        raise SystemExit(f"{shape}: wrote {written} records and read {found}")
    return peak


if __name__ == "__main__":
    peaks = {shape: {size: measure(shape, mb) for size, mb in SIZES_MB.items()} for shape in SHAPES}
    save("streaming", {"file_mb": SIZES_MB, "peak_mb": peaks})
    print(json.dumps(peaks, indent=2))
