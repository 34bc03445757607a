"""The rule extractor's precision, and its share of ingest time.

    python -m benchmarks.rules sample [--part first]   print the drawn facts with their turns, to be labelled
    python -m benchmarks.rules precision               recompute the figures from the saved verdicts
    python -m benchmarks.rules retirements             list the facts that the rules retire, in all the data
    python -m benchmarks.rules entities                print a sample of entities, and save its share of junk
    python -m benchmarks.rules time                    ingest with and without the rules

The data is in three parts, and the rules were written from "development". A sample of "first" was labelled
and its faults mended; then one of "second", which gave the held-out figure, and its faults were mended too.
`precision` also draws from "second" with today's rules, and fails on a fact that has no verdict. Verdicts
added for that go under "since".
"""

import argparse
import gzip
import hashlib
import json
import math
import random
import re
import statistics
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from benchmarks import common
from kgmem import PREDICATES, Memory
from kgmem.beliefs.events import key_of
from kgmem.extract.rules import RuleExtractor
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim, Excerpt
from kgmem.records import Message, Session
from kgmem.text.entities import fold

PARTS = ("development", "first", "second")
REPORTED = "second"
SAMPLE = 200
ENTITY_TURNS = 400
ENTITY_SAMPLE = 150
LOCOMO_PARTS = {"conv-26": 0, "conv-41": 0, "conv-30": 1, "conv-43": 1, "conv-47": 2, "conv-49": 2}


class Found(NamedTuple):
    message: Message
    claim: Claim

    @property
    def key(self) -> str:
        """The turn's id and a hash of the fact, so that no text of the data is saved."""
        return f"{self.message.id} {digest(self.claim.subject, self.claim.predicate, self.claim.value)[:10]}"


def digest(*parts: str) -> str:
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()


def locomo() -> Iterator[tuple[int, Session]]:
    for sample in json.loads(common.LOCOMO.read_text(encoding="utf-8")):
        name = sample["sample_id"]
        for key, turns in sample["conversation"].items():
            if re.fullmatch(r"session_\d+", key):
                messages = [
                    Message(id=f"{name}/{t['dia_id']}", speaker=t["speaker"], text=t["text"]) for t in turns
                ]
                yield LOCOMO_PARTS[name], Session(id=f"{name}/{key}", messages=messages)


def longmemeval() -> Iterator[tuple[int, Session]]:
    """Questions share sessions, so a session's part and id come from its content."""
    seen = set()
    for path in sorted(common.LONGMEMEVAL.glob("*.json.gz")):
        for turns in json.loads(gzip.decompress(path.read_bytes()))["haystack_sessions"]:
            session = _session_of(turns)
            name = session.id
            if name not in seen:
                seen.add(name)
                yield int(name, 16) % len(PARTS), session


def _session_of(turns: list[dict[str, str]]) -> Session:
    name = digest(*(turn["content"] for turn in turns))[:10]
    messages = [Message(id=f"{name}/{n}", role=t["role"], text=t["content"]) for n, t in enumerate(turns)]
    return Session(id=name, messages=messages)


def sessions(part: str) -> dict[str, list[Session]]:
    return {
        read.__name__: [session for index, session in read() if PARTS[index] == part]
        for read in (locomo, longmemeval)
    }


def facts(group: list[Session], pipeline: Pipeline) -> list[Found]:
    extractor = RuleExtractor(pipeline)
    found = []
    for session in group:
        by_id = {message.id: message for message in session.messages}
        claims = extractor.extract(Excerpt(session_id=session.id, messages=session.messages)).claims
        found += [Found(by_id[claim.sources[0]], claim) for claim in claims if claim.action == "assert"]
    return found


def draw(found: list[Found]) -> list[Found]:
    """A random sample by hash, in which a small change to the rules changes only a few members."""
    return sorted(found, key=lambda fact: digest(fact.key))[:SAMPLE]


def show_sample(part: str) -> None:
    everything = [session for group in sessions(part).values() for session in group]
    for message, claim in (sample := draw(facts(everything, Pipeline()))):
        print(Found(message, claim).key, claim.subject, claim.predicate, claim.value, sep=" | ")
        print("   ", " ".join(message.text.split()))
    print(len(sample), "facts")


def score(verdicts: list[bool]) -> dict[str, Any]:
    """Precision, with the low end of its 95% Wilson interval."""
    n, share, z = len(verdicts), statistics.mean(verdicts), 1.96
    low = (share + z * z / (2 * n) - z * math.sqrt(share * (1 - share) / n + (z / (2 * n)) ** 2)) / (
        1 + z * z / n
    )
    return {"sample": n, "right": sum(verdicts), "precision": 100 * share, "low": 100 * low}


def precision(saved: dict[str, Any]) -> dict[str, Any]:
    groups, verdicts = sessions(REPORTED), saved["verdicts"]["second"] | saved["verdicts"]["since"]
    pipelines = {"trained": Pipeline(), "blank": Pipeline("blank")}
    if not pipelines["trained"].trained:
        sys.exit("This needs a trained spaCy pipeline: set KGMEM_SPACY_MODEL.")
    figures = {part: score(list(saved["verdicts"][part].values())) for part in PARTS[1:]}
    for label, pipeline in pipelines.items():
        found = {name: facts(group, pipeline) for name, group in groups.items()}
        sample = draw([fact for group in found.values() for fact in group])
        if unlabelled := [fact.key for fact in sample if fact.key not in verdicts]:
            sys.exit("The rules have changed. Label these in results/rules.json:\n" + "\n".join(unlabelled))
        figures[label] = score([verdicts[fact.key] for fact in sample])
        for name, group in groups.items():
            turns = sum(message.role == "user" for session in group for message in session.messages)
            figures[label][name] = {
                "user_messages": turns,
                "facts": len(found[name]),
                "facts_per_100_messages": round(100 * len(found[name]) / turns, 2),
            }
    return figures


def histories() -> Iterator[list[Session]]:
    """Each LoCoMo conversation and each LongMemEval haystack, in order, as one namespace would hold it."""
    conversations = defaultdict(list)
    for _, session in locomo():
        conversations[session.id.partition("/")[0]].append(session)
    yield from conversations.values()
    for path in sorted(common.LONGMEMEVAL.glob("*.json.gz")):
        record = json.loads(gzip.decompress(path.read_bytes()))
        dated = zip(record["haystack_dates"], record["haystack_sessions"], strict=True)
        yield [_session_of(turns) for _, turns in sorted(dated, key=lambda pair: pair[0])]


def retired(history: list[Session], extractor: RuleExtractor) -> Iterator[tuple[Found, Found]]:
    """Each fact that a later claim ends, retracts or supersedes, with that claim."""
    by_id = {message.id: message for session in history for message in session.messages}
    held: dict[str, Found] = {}
    for claim in extractor.claims_in(Excerpt(session_id=s.id, messages=s.messages) for s in history):
        said = Found(by_id[claim.sources[0]], claim)
        holds_one = PREDICATES.get(claim.predicate, claim.exclusive)
        timeline = key_of(claim.predicate, claim.subject, "" if holds_one else claim.value)
        old = held.get(timeline)
        if old:
            is_same = (old.claim.predicate, fold(old.claim.value)) == (claim.predicate, fold(claim.value))
            if claim.action == "assert" and not is_same:
                yield old, said
            elif claim.action != "assert" and (is_same or not claim.value):
                yield held.pop(timeline), said
        if claim.action == "assert":
            held[timeline] = said


def retirements(saved: dict[str, Any]) -> dict[str, Any]:
    """A haystack joins strangers' sessions as one user's, so a verdict says whether both can hold."""
    extractor, verdicts, turns = RuleExtractor(Pipeline("blank")), {}, 0
    for history in histories():
        turns += sum(message.role == "user" for session in history for message in session.messages)
        for old, new in retired(history, extractor):
            key = digest(old.key, new.key)[:10]
            verdicts[key] = saved["verdicts"].get("retirements", {}).get(key)
            print(key, verdicts[key], old.claim.subject, old.claim.predicate, old.claim.value, sep=" | ")
            print("   ", new.claim.action, new.claim.value, "|", " ".join(new.message.text.split())[:400])
    if None in verdicts.values():
        sys.exit('Label each None under "retirements" in results/rules.json: true if rightly retired.')
    wrongly = sum(not verdict for verdict in verdicts.values())
    return {"retirements": {"user_turns": turns, "retired": len(verdicts), "wrongly": wrongly}}


def entities(saved: dict[str, Any]) -> dict[str, Any]:
    """Of the distinct names in some turns, those that name nothing: a fragment, a heading, a plain word."""
    texts = {}
    for group in sessions(REPORTED).values():
        for session in group:
            texts |= {digest(message.id): message.text for message in session.messages}
    drawn = [texts[key] for key in sorted(texts)[-ENTITY_TURNS:]]  # the first ones were used for mending
    junk, figures = set(saved["verdicts"].get("junk_entities", ())), {}
    for label, pipeline in {"trained": Pipeline(), "blank": Pipeline("blank")}.items():
        names = {}
        for found in pipeline.entities(drawn):
            names |= {digest(fold(name.text))[:6]: name.text for name in found}
        sample = sorted(names)[:ENTITY_SAMPLE]
        print(label, *(f"{key} {names[key]}" for key in sample), sep=" | ")
        figures[label] = {
            "sample": len(sample),
            "junk_percent": 100 * len(junk.intersection(sample)) / len(sample),
        }
    return {"entities": figures}


def ingest_share(server: dict[str, Any], rounds: int, limit: int) -> dict[str, Any]:
    """Ingest the same sessions into fresh namespaces, with each extractor in turn."""
    group = sessions(REPORTED)["locomo"][:limit]
    seconds: dict[str, list[float]] = {"none": [], "rules": []}
    for _ in range(rounds + 1):
        for extractor in random.sample(list(seconds), 2):
            with Memory(f"rules-benchmark-{uuid.uuid4().hex}", extractor=extractor, **server) as memory:
                started = time.perf_counter()
                memory.ingest(group)
                seconds[extractor].append(time.perf_counter() - started)
                memory.forget(everything=True)
    # The first round loads the models.
    without, with_rules = (statistics.median(times[1:]) for times in seconds.values())
    return {
        "messages": sum(len(session.messages) for session in group),
        "pipeline": "trained" if Pipeline().trained else "blank",
        "seconds_without": round(without, 2),
        "seconds_with": round(with_rules, 2),
        "added_percent": round(100 * (with_rules / without - 1), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "mode",
        choices=("sample", "precision", "retirements", "entities", "time"),
        nargs="?",
        default="precision",
    )
    parser.add_argument("--part", choices=PARTS, default=REPORTED, help="the part to sample")
    parser.add_argument("--rounds", type=int, default=3, help="timed rounds")
    parser.add_argument("--sessions", type=int, default=40, help="sessions in a timed round")
    options = parser.parse_args()
    if options.mode == "sample":
        show_sample(options.part)
        return
    saved = common.load("rules")
    from_verdicts = {"precision": precision, "retirements": retirements, "entities": entities}
    if options.mode in from_verdicts:
        figures = from_verdicts[options.mode](saved)
    else:
        with common.scratch_server() as server:
            figures = {"time": ingest_share(server, options.rounds, options.sessions)}
    print(json.dumps(figures, indent=2))
    saved = common.load("rules")  # again, since another mode may have saved meanwhile
    common.save("rules", {key: saved[key] for key in saved if key not in ("date", "hardware")} | figures)


if __name__ == "__main__":
    main()
