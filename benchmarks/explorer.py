"""How long each of the explorer's views takes against a recall, at 100,000 messages and 30,000 beliefs.

A view's time is that of the calls which its page waits for, through the app, without the browser's drawing.
The store takes minutes to make, so it is kept: `--home` says where.
"""

import argparse
import os
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from starlette.testclient import TestClient

from benchmarks.blends import Blender, running
from benchmarks.common import save
from benchmarks.explorer_data import MESSAGES, Script, fill
from benchmarks.timing import questions, seconds
from kgmem import Memory
from kgmem.interfaces.web import create_app
from kgmem.server import LocalServer
from kgmem.settings import cache_dir

TARGET = 3
WARM_UP_ROUNDS = 15
WORDS = ("painting", "the", "zoe", "dog park", "caroline", "camp")

Call = Callable[..., dict[str, Any]]


def views(call: Call, question: str, round: int) -> Iterator[tuple[str, Callable[[], object]]]:
    """One opening of each view. The entity is the one with most beliefs, which is the dearest."""
    word = WORDS[round % len(WORDS)]
    hub = call("entities")["items"][0]["id"]
    fact = call("beliefs", page=round + 1)["facts"][0]["id"]
    session = call("sessions", page=round + 1)["items"][0]["id"]

    def entity() -> None:
        with ThreadPoolExecutor() as together:  # as the page asks for them
            list(together.map(partial(call, id=hub), ("entity_beliefs", "entity_mentions")))

    yield "first_page", lambda: (call("overview"), call("profile"))  # the header is read once, and first
    yield "profile", partial(call, "profile")
    yield "ask", partial(call, "recall", query=question)
    yield "context", partial(call, "context", text=question)
    yield "beliefs", partial(call, "beliefs")
    yield "beliefs_on_a_date", partial(call, "beliefs", on="2022-06-01", only_held=True, page=round + 1)
    yield "beliefs_of_a_kind", partial(call, "beliefs", kind="plan")
    yield "beliefs_filtered", partial(call, "beliefs", containing=word)
    yield "sessions", partial(call, "sessions")
    yield "sessions_filtered", partial(call, "sessions", containing=word)
    yield "documents", partial(call, "documents")
    yield "entities", partial(call, "entities")
    yield "entities_filtered", partial(call, "entities", containing=word)
    yield "entity", entity
    yield "neighbours", partial(call, "neighbourhood", id=hub)
    yield "belief", partial(call, "item", id=fact)
    yield "session", partial(call, "session", id=session)


def measure(memory: Memory, rounds: int) -> dict[str, Any]:
    """Views and recalls take turns, so that a change in the machine's load falls on all alike."""
    app = create_app(memory)
    times = defaultdict(list)
    with TestClient(
        app, "http://127.0.0.1", headers={"Authorization": f"Bearer {app.state.token}"}
    ) as client:

        def call(action: str, **body: object) -> dict[str, Any]:
            return client.post(f"/api/{action}", json=body).raise_for_status().json()

        asked = questions(2 * (WARM_UP_ROUNDS + rounds))
        for round in range(WARM_UP_ROUNDS + rounds):
            times["recall"].append(seconds(partial(memory.recall, asked.pop())))
            for name, view in views(call, asked.pop(), round):
                times[name].append(seconds(view))
    medians = {name: 1000 * statistics.median(own[WARM_UP_ROUNDS:]) for name, own in times.items()}
    recall = medians.pop("recall")
    by_view = {name: {"ms": ms, "recalls": ms / recall} for name, ms in medians.items()}
    return {"recall_ms": recall, "views": by_view, "most_recalls": max(medians.values()) / recall}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path, default=cache_dir() / "explorer-benchmark")
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--messages", type=int, default=MESSAGES, help="with fewer, nothing is saved")
    options = parser.parse_args()
    os.environ["KGMEM_SPACY_MODEL"] = "blank"  # it only slows the loading
    blender = Blender()
    with (
        running(LocalServer(options.home)) as (driver, _),
        Memory("large", driver=driver, embedder=blender, extractor=Script()) as memory,
    ):
        fill(memory, blender, options.messages)
        figures = {"counts": memory.status().counts} | measure(memory, options.rounds)
    print(f"{figures['counts']}\n{'recall':20}{figures['recall_ms']:7.0f} ms")
    for name, view in figures["views"].items():
        missed = "  over the target" * (view["recalls"] > TARGET)
        print(f"{name:20}{view['ms']:7.0f} ms {view['recalls']:5.1f} recalls{missed}")
    if figures["counts"]["messages"] == MESSAGES:
        save("explorer", figures)


if __name__ == "__main__":
    main()
