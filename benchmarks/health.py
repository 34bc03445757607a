"""Fits the direction that tells a fact about health or safety, and measures it on facts left out."""

import argparse
import json

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from benchmarks.common import ROOT, save
from benchmarks.context_data import labelled
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.health import names_health


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="also fit on everything, into health.json")
    arguments = parser.parse_args()

    lines = list(labelled("health"))
    texts = [text for _, (text,) in lines]
    is_health = np.array([section == "health" for section, _ in lines])
    vectors = np.array(load_embedder(DEFAULT_EMBEDDER).embed_documents(texts))
    # To miss a condition is worse than to list a harmless fact first.
    model = LogisticRegression(C=10, class_weight={True: 1.5, False: 1})
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    by_meaning = cross_val_predict(model, vectors, is_health, cv=folds)
    by_words = np.array(list(map(names_health, texts)))

    figures: dict[str, object] = {"health": int(is_health.sum()), "other": int((~is_health).sum())}
    for name, found in {"words": by_words, "both": by_words | by_meaning}.items():
        figures[name] = {"found": 100 * found[is_health].mean(), "mistaken": 100 * found[~is_health].mean()}
    print(figures)
    save("health", figures)
    if arguments.write:
        model.fit(vectors, is_health)
        fitted = {"bias": round(model.intercept_[0], 3), "weights": model.coef_[0].round(3).tolist()}
        (ROOT / "kgmem" / "models" / "health.json").write_text(json.dumps(fitted) + "\n")


if __name__ == "__main__":
    main()
