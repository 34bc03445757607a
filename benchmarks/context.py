"""A turn's context through the public client: follow-ups, changes of topic, and its cost beside a recall's.

`benchmarks.gate` measures how well it tells related turns from unrelated ones.
"""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any

from benchmarks.common import save, scratch_server
from benchmarks.context_data import ids_of, labelled, own_corpora, stored
from benchmarks.timing import questions, seconds, talk
from kgmem import Memory, Message, Session

MESSAGES = 1_000
BELIEFS = 10_000
TIGHT_BUDGET = 300  # the conversations are short, so the default budget holds a good part of one


def follow_ups(client: Memory) -> dict[str, Any]:
    corpora = {corpus.name: corpus for corpus in own_corpora()}
    memories = {name: stored(client, corpus) for name, corpus in corpora.items()}
    new_topics = cycle([text for kind, (text,) in labelled("unrelated") if "{" not in text][::3])
    found: dict[str, list[bool]] = defaultdict(list)
    for name, (earlier, reply, follow_up, whole, words) in labelled("follow_ups"):
        memory, [evidence] = memories[name], ids_of(corpora[name], [words])
        before = [earlier, Message(text=reply, role="assistant")]
        for way, turns in {"whole": [whole], "follow_up": [*before, follow_up], "alone": [follow_up]}.items():
            found[way].append(evidence in memory.context(turns).ids.values())
            tight = memory.context(turns, max_tokens=TIGHT_BUDGET)
            found[f"{way}_tight"].append(evidence in tight.ids.values())
        topic = next(new_topics)
        found["dragged_along"].append(memory.context([*before, topic]).items > memory.context(topic).items)
    return {"questions": len(found["whole"])} | {way: 100 * statistics.fmean(v) for way, v in found.items()}


def cost(memory: Memory, asked: Sequence[str]) -> dict[str, float]:
    """The two calls take turns, so that a busy moment slows both."""
    recalls, contexts = [], []
    for question in [*asked, *asked]:  # the first round warms the server
        recalls.append(1000 * seconds(partial(memory.recall, question)))
        contexts.append(1000 * seconds(partial(memory.context, question)))
    recall, context = (statistics.median(times[len(asked) :]) for times in (recalls, contexts))
    return {"recall_ms": recall, "context_ms": context, "over_recall": context / recall}


def costs(client: Memory, beliefs: int, asked: Sequence[str]) -> dict[str, Any]:
    """On LoCoMo's talk, whose first speaker is the user; then with many more beliefs of theirs."""
    memory, sessions = client.for_namespace("context-cost"), talk(MESSAGES)
    user = sessions[0].messages[0].speaker
    memory.configure(user_name=user)
    memory.ingest(sessions)
    memory.add(["Always answer in metric.", "No bullet points.", "I take warfarin."], session_id="rules")
    figures = {"talk": cost(memory, asked)}
    for start in range(0, beliefs, MESSAGES):
        turns = [
            Message(text=f"I keep ledger {n} on shelf {n % 97}.") for n in range(start, start + MESSAGES)
        ]
        memory.ingest(Session(id=f"ledgers-{start}", messages=turns))
    if beliefs:
        figures["many_beliefs"] = cost(memory, asked) | {"beliefs": len(memory.facts())}
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beliefs", type=int, default=BELIEFS, help="how many to add for the second timing")
    arguments = parser.parse_args()
    with scratch_server() as server, Memory(**server) as client:
        figures = {"follow_ups": follow_ups(client), "cost": costs(client, arguments.beliefs, questions(100))}
    print(json.dumps(figures, indent=1))
    save("context", figures)


if __name__ == "__main__":
    main()
