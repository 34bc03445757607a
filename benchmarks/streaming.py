"""Peak memory while reading a 50 MB and a 500 MB file of each streamed shape. Needs Linux or macOS.

python -m benchmarks.streaming
"""

import json
import resource
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.common import save
from kgmem.formats import read
from kgmem.records import Document, Session

SIZES_MB = {"small": 50, "large": 500}
TURNS = 20
TEXT = "The dinghy needs a new rudder before the spring tides come in. " * 30
ROLES = ("user", "assistant")
NAMES = ("Ana Ruiz", "Bo de Wit")
START = datetime(2010, 1, 13, 9, tzinfo=UTC)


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


def moments(number: int) -> list[datetime]:
    """Each record of a chat is one sitting, and a day lies between two."""
    return [START + timedelta(days=number, minutes=turn) for turn in range(TURNS)]


def whatsapp(number: int) -> str:
    return "".join(f"{at:%d/%m/%Y, %H:%M} - {NAMES[at.minute % 2]}: {TEXT}\n" for at in moments(number))


def telegram(number: int) -> str:
    messages = []
    for at in moments(number):
        sent = {"date": f"{at:%Y-%m-%dT%H:%M:%S}", "date_unixtime": f"{at.timestamp():.0f}"}
        said = {"from": NAMES[at.minute % 2], "text": ["Look: ", {"type": "bold", "text": TEXT}]}
        messages.append(json.dumps({"id": number * TURNS + at.minute, "type": "message"} | sent | said))
    return ",".join(messages)


def telegram_account(number: int) -> str:
    return f'{{"name": "Chat", "type": "personal_chat", "id": {number}, "messages": [{telegram(0)}]}}'


def slack(number: int) -> str:
    """The first half of a day's posts are a thread."""
    posts = []
    for at in moments(number):
        post = {"type": "message", "user": f"U{at.minute % 2}", "ts": f"{at.timestamp():.6f}", "text": TEXT}
        if at.minute < TURNS / 2:
            post["thread_ts"] = f"{at.replace(minute=0).timestamp():.6f}"
        posts.append(json.dumps(post))
    return ",".join(posts)


def captions(number: int) -> str:
    cues = (f"{at:%M:%S}.000 --> {at:%M:%S}.900\n{NAMES[at.minute % 2]}: {TEXT}" for at in moments(number))
    return "\n\n".join(cues) + "\n\n"


def meeting(number: int) -> str:
    return "".join(f"{NAMES[turn % 2]}  0:{turn:02}\n{TEXT}\n\n" for turn in range(TURNS))


def headed_chat(number: int) -> str:
    return "".join(f"## {ROLES[turn % 2].title()}\n\n{TEXT}\n\n" for turn in range(TURNS))


# Each shape's opening, record, separator and ending.
SHAPES: dict[str, tuple[str, Callable[[int], str], str, str]] = {
    "chatgpt": ("[", chatgpt, ",", "]"),
    "chat_lines": ("", chat_lines, "", ""),
    "csv": ("session,role,text\n", table, "", ""),
    "markdown": ("", markdown, "", ""),
    "whatsapp": ("", whatsapp, "", ""),
    "telegram": ('{"name": "Ana", "type": "personal_chat", "id": 1, "messages": [', telegram, ",", "]}"),
    "telegram_account": ('{"chats": {"list": [', telegram_account, ",", "]}}"),
    "slack_file": ("[", slack, ",", "]"),
    "slack_export": ("[", slack, "", "]"),
    "captions": ("WEBVTT\n\n", captions, "", ""),
    "meeting": ("", meeting, "", ""),
    "headed_chat": ("", headed_chat, "", ""),
}


def write(path: Path, shape: str, megabytes: int) -> int:
    """Writes the file and says how many records it holds."""
    opening, record, separator, ending = SHAPES[shape]
    numbers: Iterator[int] = count()
    if shape == "slack_export":
        return write_slack_export(path, megabytes)
    with path.open("wb") as file:
        file.write((opening + record(next(numbers))).encode())
        while file.tell() < megabytes * 10**6:
            file.write((separator + record(next(numbers))).encode())
        file.write(ending.encode())
    return next(numbers)


def write_slack_export(folder: Path, megabytes: int) -> int:
    """A channel for each year of days."""
    days = megabytes * 10**6 // len(slack(0))
    for number in range(days):
        path = folder / f"channel-{number // 365}" / f"{moments(number)[0]:%Y-%m-%d}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"[{slack(number)}]")
    (folder / "users.json").write_text(json.dumps([{"id": f"U{n}", "name": NAMES[n]} for n in (0, 1)]))
    return days


def read_all(path: Path) -> tuple[int, float]:
    """How many turns and paragraphs were read, and this process's peak resident memory in MB."""
    found = 0
    for result in read(path):
        if isinstance(result, Session):
            found += len(result.messages)
        elif isinstance(result, Document):
            found += result.text.count(TEXT.strip())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found, peak * (1 if sys.platform == "darwin" else 1024) / 10**6


def measure(shape: str, megabytes: int) -> float:
    with TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        path = Path(folder, "history")
        written = TURNS * write(path, shape, megabytes)
        found, peak = fresh.submit(read_all, path).result()
    if found != written:
        raise SystemExit(f"{shape}: wrote {written} turns and read {found}")
    return peak


if __name__ == "__main__":
    peaks = {shape: {size: measure(shape, mb) for size, mb in SIZES_MB.items()} for shape in SHAPES}
    save("streaming", {"file_mb": SIZES_MB, "peak_mb": peaks})
    print(json.dumps(peaks, indent=2))
