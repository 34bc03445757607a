"""Fits the statement model's weights."""

import gzip
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix, hstack
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold

from benchmarks import statements_data as data
from benchmarks.statements_data import Conversation, Label
from kgmem.extract.statements.candidates import Candidate
from kgmem.extract.statements.features import DIMENSIONS, features, stem_keys
from kgmem.extract.statements.model import KINDS, WEIGHT_UNIT
from kgmem.extract.statements.secrets import reveals_secret
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.text.terms import terms

STRENGTH = 0.15  # scikit-learn's C
MEANING_SCALE = 3.5  # of words' vectors against the features, which are 0 or 1
TALK_WEIGHT = 2.0  # it is the only source of short facts, work and instructions
OBSERVED_WEIGHT = 0.25  # of a label that only comes from LoCoMo's observations
# Most of what is marked lasts, so without these the model calls anything unfamiliar lasting.
LASTING_STRENGTH = 0.05
PASSING_WEIGHT = 3.0
CHATTER_WEIGHT = 0.08  # of an unmarked clause, taken as one that passes


class Example(NamedTuple):
    conversation: str
    source: str
    candidate: Candidate
    label: Label
    weight: float = 1.0


def examples() -> list[Example]:
    """The labelled clauses of every conversation that is not kept for the test."""
    labels = data.clause_labels()
    found: list[Example] = []
    for conversation in data.talk(test=False):
        for message, candidate in conversation.candidates():
            label = _marked(candidate.clause.text, conversation.marks[message.id])
            found.append(Example(conversation.name, "talk", candidate, label, TALK_WEIGHT))
    for conversation in data.locomo_sessions(test=False):
        found += _locomo(conversation, labels)
    for conversation in data.longmemeval_fitting():
        for _, candidate in conversation.candidates():
            if label := labels.pop(data.clause_key(candidate.clause.text), None):
                found.append(Example(conversation.name, "longmemeval", candidate, label))
    # Secrets are labelled as not to be kept, but that is `reveals_secret`'s job, not the model's.
    return [example for example in found if not reveals_secret(example.candidate.clause.text)]


def _marked(clause: str, marks: Mapping[str, Label]) -> Label:
    for words, label in marks.items():
        if words in clause or (clause in words and 3 * len(clause) >= len(words)):
            return label
        shared = set(terms(words)) & set(terms(clause))
        if len(shared) >= max(2, 0.7 * len(set(terms(words)))):
            return label
    return Label(0)


def _locomo(conversation: Conversation, labels: dict[str, Label]) -> Iterator[Example]:
    for message, candidate in conversation.candidates():
        if label := labels.pop(data.clause_key(candidate.clause.text), None):
            yield Example(conversation.name, "locomo", candidate, label)
            continue
        observed = set()
        for text, turns in conversation.observations:
            if message.id in turns:
                observed.update(terms(text))
        words = set(terms(candidate.clause.text))
        if not observed:
            yield Example(conversation.name, "observed", candidate, Label(0), OBSERVED_WEIGHT)
        elif len(words & observed) >= max(2, len(words) / 2):
            yield Example(conversation.name, "observed", candidate, Label(0.8), OBSERVED_WEIGHT)


class Lexicon(NamedTuple):
    """The stems of kgmem's English dictionary, each with the default embedder's vector of its word."""

    keys: np.ndarray
    vectors: np.ndarray


def lexicon() -> Lexicon:
    listed = gzip.decompress((files("kgmem.text.english") / "words.txt.gz").read_bytes()).decode().split()
    shortest: dict[int, str] = {}
    for word in sorted(listed, key=lambda word: (len(word), word)):
        if word.isalpha() and word.islower():
            for key in stem_keys(word):
                shortest.setdefault(key, word)
    keys = sorted(shortest)
    vectors = vectors_of([shortest[key] for key in keys])
    return Lexicon(np.array(keys, dtype=np.uint32), MEANING_SCALE * (vectors - vectors.mean(axis=0)))


def vectors_of(texts: Sequence[str]) -> np.ndarray:
    return np.array(load_embedder(DEFAULT_EMBEDDER).embed_documents(texts), dtype=np.float32)


def matrix(candidates: Sequence[Candidate], words: Lexicon) -> csr_matrix:
    """A row for each clause: its features, then the sum of its words' vectors, as `Model` weighs them."""
    row_of = {key: row for row, key in enumerate(words.keys.tolist())}
    indexes: list[int] = []
    starts, meanings = [0], []
    for candidate in candidates:
        indexes += features(candidate)
        starts.append(len(indexes))
        rows = [row_of[key] for key in stem_keys(candidate.clause.text) if key in row_of]
        meanings.append(words.vectors[rows].sum(axis=0) / math.sqrt(len(rows) or 1))
    wording = csr_matrix((np.ones(len(indexes)), indexes, starts), shape=(len(candidates), DIMENSIONS))
    return hstack([wording, csr_matrix(np.array(meanings))], format="csr")


def logistic(
    rows: csr_matrix, targets: np.ndarray, weights: np.ndarray, strength: float = STRENGTH
) -> np.ndarray:
    """Coefficients, then the intercept. A target between 0 and 1 counts in part for each side."""
    count = len(targets)
    shares = np.concatenate([weights * targets, weights * (1 - targets)])
    used = np.flatnonzero(shares)
    model = LogisticRegression(C=strength, max_iter=500).fit(rows[used % count], used < count, shares[used])
    return np.append(model.coef_[0], model.intercept_)


def fit(labelled: Sequence[Example], words: Lexicon) -> dict[str, np.ndarray]:
    """The arguments of a `Model`."""
    rows = matrix([example.candidate for example in labelled], words)
    labels = [example.label for example in labelled]
    weights = np.array([example.weight for example in labelled])
    keep = logistic(rows, np.array([label.keep for label in labels], dtype=float), weights)

    kept = [index for index, label in enumerate(labels) if label.kind]
    spans = np.array([label.lasting or 0 for label in labels], dtype=float)
    lasting = logistic(rows, spans, np.array(list(map(_weight_for_lasting, labelled))), LASTING_STRENGTH)
    kind = LogisticRegression(C=STRENGTH, max_iter=500, class_weight="balanced")
    kind.fit(rows[kept], [KINDS.index(labels[index].kind) for index in kept])

    columns = np.column_stack([keep, lasting, np.vstack([kind.coef_.T, kind.intercept_])]) / WEIGHT_UNIT
    wording, meaning, intercepts = np.split(columns, [DIMENSIONS, -1])
    return {
        "by_feature": np.vstack([wording, intercepts]).round().astype(np.int16),
        "stems": words.keys,
        "by_stem": (words.vectors @ meaning).round().astype(np.int16),
    }


def _weight_for_lasting(example: Example) -> float:
    if example.label.lasting is None:
        return example.weight * CHATTER_WEIGHT * (example.source == "talk")
    if example.label.lasting == 0:
        return example.weight * PASSING_WEIGHT
    return example.weight


def vector_gain(labelled: Sequence[Example], words: Lexicon) -> dict[str, dict[str, float]]:
    """Average precision of `keep`, cross-validated by conversation, with and without a clause's vector."""
    rows = matrix([example.candidate for example in labelled], words)
    vectors = csr_matrix(4 * vectors_of([example.candidate.clause.text for example in labelled]))
    targets = np.array([example.label.keep for example in labelled], dtype=float)
    weights = np.array([example.weight for example in labelled])
    sources = np.array([example.source for example in labelled])
    folds = list(GroupKFold(4).split(targets, groups=[example.conversation for example in labelled]))
    variants = {
        "wording_alone": rows[:, :DIMENSIONS],
        "as_shipped": rows,
        "with_clause_vector": hstack([rows[:, :DIMENSIONS], vectors], format="csr"),
    }
    figures: dict[str, dict[str, float]] = {}
    for name, variant in variants.items():
        scores = np.zeros(len(labelled))
        for train, test in folds:
            fitted = logistic(variant[train], targets[train], weights[train])
            scores[test] = variant[test] @ fitted[:-1] + fitted[-1]
        figures[name] = {}
        for source in ("talk", "locomo", "longmemeval"):
            clear = (sources == source) & (targets != data.DOUBTFUL)
            figures[name][source] = float(average_precision_score(targets[clear], scores[clear]))
    return figures
