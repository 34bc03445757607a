"""What the default extractor keeps of conversations that nothing was fitted on, and at what cost.

    python -m benchmarks.statements           measure, and save results/statements.json
    python -m benchmarks.statements fit       refit kgmem/extract/statements/weights.npz
    python -m benchmarks.statements vectors   what a clause's vector would add: results/statement_vectors.json
    python -m benchmarks.statements sample    print the facts to be judged in data/fact_judgements.txt

It needs the public data sets, and no server. Typed facts and statements count together.
"""

import argparse
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from benchmarks import statements_data as data
from benchmarks import statements_fit as fitting
from benchmarks.common import save
from benchmarks.statements_data import Conversation, Label
from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract.local import LocalExtractor
from kgmem.extract.rules import RuleExtractor
from kgmem.extract.statements.model import WEIGHTS
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim, Excerpt, Extractor
from kgmem.store.profile import LASTS
from kgmem.text.terms import terms

JUDGED_PER_SET = 50
TIMED_TURNS = 300


def facts_by_turn(extractor: Extractor, conversation: Conversation) -> dict[str, list[Claim]]:
    found: dict[str, list[Claim]] = {}
    for message in conversation.messages:
        if message.role == "user":
            found[message.id] = []
    for claim in extractor.extract(Excerpt(session_id="s", messages=conversation.messages)).claims:
        if claim.action == "assert":
            found[claim.sources[0]].append(claim)
    return found


def holds(text: str, words: str) -> bool:
    """Whether a text has two thirds of the terms of some words."""
    wanted = set(terms(words))
    return bool(wanted) and 3 * len(wanted & set(terms(text))) >= 2 * len(wanted)


def share(outcomes: Sequence[float]) -> dict[str, float]:
    return {"share": statistics.fmean(outcomes) if outcomes else 0.0, "of": len(outcomes)}


def on_locomo(extractor: Extractor, sessions: Sequence[Conversation]) -> dict[str, Any]:
    covered, counts = [], []
    for session in sessions:
        facts = facts_by_turn(extractor, session)
        counts += map(len, facts.values())
        for _, turns in session.observations:
            covered.append(any(facts.get(turn) for turn in turns))
    return {"observations_with_a_fact": share(covered), "facts_per_100_turns": 100 * statistics.fmean(counts)}


def on_longmemeval(extractor: Extractor, sessions: Sequence[Conversation]) -> dict[str, Any]:
    """Answers are matched by their words, so only turns that have those words are counted."""
    held: dict[str, list[bool]] = {"single-session-user": [], "knowledge-update": []}
    counts: list[int] = []
    for session in sessions:
        facts = facts_by_turn(extractor, session)
        counts += map(len, facts.values())
        for message in session.messages:
            answer = session.answers.get(message.id, "")
            if session.source in held and holds(message.text, answer):
                held[session.source].append(any(holds(fact.value, answer) for fact in facts[message.id]))
    answers = {source: share(outcomes) for source, outcomes in held.items()}
    return {"answers_held": answers, "facts_per_100_user_turns": 100 * statistics.fmean(counts)}


def on_talk(extractor: Extractor, conversations: Sequence[Conversation]) -> dict[str, Any]:
    outcomes: dict[str, list[float]] = defaultdict(list)
    for conversation in conversations:
        for turn, facts in facts_by_turn(extractor, conversation).items():
            for name, outcome in _outcomes(facts, conversation.marks[turn]):
                outcomes[name].append(outcome)
    error = share(outcomes.pop("error_of_lasting", []))["share"]
    return {name: share(outcomes[name]) for name in sorted(outcomes)} | {"mean_error_of_lasting": error}


def _outcomes(facts: Sequence[Claim], marks: Mapping[str, Label]) -> Iterator[tuple[str, float]]:
    """What one turn adds to each figure. "Called lasting" is what the profile takes to go on holding."""
    for words, label in marks.items():
        found = [fact for fact in facts if _matches(fact, words)]
        if label.keep:
            yield "marked_clauses_kept", bool(found)
        if label.kind == "instruction":
            yield "instructions_kept_as_such", any(fact.kind == "instruction" for fact in found)
        elif label.lasting == 0:
            yield "passing_called_lasting", any(map(_is_lasting, found))
        elif label.lasting == 1 and label.kind in ("state", "preference") and found:
            yield "lasting_called_passing", not any(map(_is_lasting, found))
    for fact in facts:
        labels = [label for words, label in marks.items() if _matches(fact, words)]
        yield "facts_that_are_marked", any(label.keep for label in labels)
        if fact.kind == "instruction":
            yield "instructions_that_are_marked", any(label.kind == "instruction" for label in labels)
        if labels and fact.lasting is not None:
            yield "right_kind", any(fact.kind == label.kind for label in labels)
            yield "error_of_lasting", abs(fact.lasting - labels[0].lasting)


def _is_lasting(fact: Claim) -> bool:
    return fact.kind not in ("event", "plan") and (fact.lasting is None or fact.lasting >= LASTS)


def _matches(fact: Claim, words: str) -> bool:
    if fact.predicate == STATEMENT:
        return words in fact.value or holds(fact.value, words)
    return holds(words, fact.value)


def sample(extractor: Extractor, conversations: Sequence[Conversation]) -> list[tuple[str, Claim]]:
    """Facts with their keys. Drawn by hash, so that a small change to the model leaves most judged."""
    keyed = {}
    for conversation in conversations:
        for facts in facts_by_turn(extractor, conversation).values():
            for fact in facts:
                keyed[data.clause_key(f"{fact.predicate} {fact.value}")] = fact
    return sorted(keyed.items())[-JUDGED_PER_SET:]


def judged(facts: Sequence[tuple[str, Claim]]) -> dict[str, Any]:
    """Each line of the judgements is a key, then "useful", "true" (but of no use alone) or "false"."""
    lines = (data.DATA / "fact_judgements.txt").read_text(encoding="utf-8").splitlines()
    judgements = dict(line.split() for line in lines)
    known = [judgements[key] for key, _ in facts if key in judgements]
    return {
        "true": share([verdict != "false" for verdict in known]),
        "useful_alone": share([verdict == "useful" for verdict in known]),
        "not_judged": len(facts) - len(known),
    }


def cpu_per_turn(pipeline: Pipeline, conversations: Sequence[Conversation]) -> dict[str, float]:
    """Milliseconds of process time that statements add to a person's turn, with their facts' vectors."""
    embedder = load_embedder(DEFAULT_EMBEDDER)
    excerpts = []
    for conversation in conversations:
        for index, message in enumerate(conversation.messages):
            if message.role == "user":
                earlier = conversation.messages[max(0, index - 4) : index]
                excerpts.append(Excerpt(session_id="s", messages=[message], earlier=earlier))
    both, rules = LocalExtractor(pipeline), RuleExtractor(pipeline)
    added = []
    for excerpt in excerpts[:TIMED_TURNS]:
        rules.extract(excerpt)  # so that neither pays for what is loaded on first use
        start = time.process_time()
        for claim in both.extract(excerpt).claims:
            if claim.predicate == STATEMENT:
                embedder.embed_documents([f"{claim.subject}: {claim.value}"])
        middle = time.process_time()
        rules.extract(excerpt)
        added.append(1000 * ((middle - start) - (time.process_time() - middle)))
    return {"mean": statistics.fmean(added), "95th_percentile": float(np.percentile(added, 95))}


def test_sets() -> dict[str, list[Conversation]]:
    return {
        "locomo": data.locomo_sessions(test=True),
        "longmemeval": data.longmemeval_test(),
        "talk": data.talk(test=True),
    }


def measure(pipeline: Pipeline) -> dict[str, Any]:
    sets = test_sets()
    figures: dict[str, Any] = {"labels": "model-labelled"}
    both = LocalExtractor(pipeline)
    extractors: dict[str, Extractor] = {
        "typed_facts_alone": RuleExtractor(pipeline),
        "with_statements": both,
        "without_trained_pipeline": LocalExtractor(Pipeline("blank")),
    }
    for name, extractor in extractors.items():
        figures[name] = {
            "locomo": on_locomo(extractor, sets["locomo"]),
            "longmemeval": on_longmemeval(extractor, sets["longmemeval"]),
            "talk": on_talk(extractor, sets["talk"]),
        }
    figures["talk_by_kind"] = {}
    for source in sorted({conversation.source for conversation in sets["talk"]}):
        own = [conversation for conversation in sets["talk"] if conversation.source == source]
        figures["talk_by_kind"][source] = on_talk(both, own)
    figures["judged"], figures["added_cpu_ms_per_turn"], drawn = {}, {}, []
    for name, conversations in sets.items():
        facts = sample(both, conversations)
        drawn += facts
        figures["judged"][name] = judged(facts)
        figures["added_cpu_ms_per_turn"][name] = cpu_per_turn(pipeline, conversations)
    figures["judged"]["all"] = judged(drawn)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "command", nargs="?", choices=["measure", "fit", "vectors", "sample"], default="measure"
    )
    command = parser.parse_args().command
    if command == "fit":
        np.savez_compressed(str(WEIGHTS), **fitting.fit(fitting.examples(), fitting.lexicon()))
    elif command == "vectors":
        gain = fitting.vector_gain(fitting.examples(), fitting.lexicon())
        save("statement_vectors", {"labels": "model-labelled", "average_precision": gain})
    elif command == "sample":
        for conversations in test_sets().values():
            for key, fact in sample(LocalExtractor(Pipeline()), conversations):
                print(key, fact.subject, fact.predicate, fact.kind, fact.lasting, fact.value, sep=" | ")
    else:
        save("statements", measure(Pipeline()))


if __name__ == "__main__":
    main()
