"""A ranking: the weight of each signal, and the few numbers that turn their sum into a score."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from kgmem.errors import InvalidInputError
from kgmem.recall.signals import SIGNALS

_BUILT_IN = {"fitted": "weights.json", "rrf": "rrf.json"}
_SETTINGS = {"knowledge_weight": (0.0, 1.0), "min_score": (0.0, 1.0), "spread": (1e-6, 1e6)}
_MAX_WEIGHT = 1e6


@dataclass(frozen=True, kw_only=True, slots=True)
class Ranking:
    weights: Mapping[str, float]
    knowledge_weight: float  # of facts and documents, when session content matches too
    min_score: float  # the floor, where a recall gives none
    spread: float  # a hit whose weighted sum is this far below the best one's has half its score


def load_ranking(spec: str | os.PathLike[str]) -> Ranking:
    """ "fitted", "rrf" or a weights file. What a file leaves out is as in "fitted"."""
    if not isinstance(spec, str | os.PathLike):
        raise InvalidInputError(f"ranking must be 'fitted', 'rrf' or a path, not {type(spec).__name__}.")
    folder = Path(__file__).parent
    path = folder / _BUILT_IN[spec] if isinstance(spec, str) and spec in _BUILT_IN else Path(spec)
    content = _read(folder / _BUILT_IN["fitted"]) | _read(path)
    weights = content.pop("weights")
    if not isinstance(weights, dict):
        raise InvalidInputError(f"In {path}, 'weights' must map signals' names to numbers.")
    for given, known in ((content, _SETTINGS), (weights, SIGNALS)):
        if unknown := sorted(given.keys() - known.keys()):
            raise InvalidInputError(f"{path} has the unknown name {unknown[0]!r}; use {', '.join(known)}.")
    return Ranking(
        weights={name: _number(path, name, w, -_MAX_WEIGHT, _MAX_WEIGHT) for name, w in weights.items()},
        **{name: _number(path, name, value, *_SETTINGS[name]) for name, value in content.items()},
    )


def _read(path: Path) -> dict[str, object]:
    try:
        content = json.loads(path.read_text("utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInputError(
            f"Cannot read the ranking {str(path)!r}: {error}. Use 'fitted', 'rrf' or a JSON weights file."
        ) from None
    if not isinstance(content, dict):
        raise InvalidInputError(f"The ranking {path} must hold a JSON object; docs/recall.md shows one.")
    return content


def _number(path: Path, name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise InvalidInputError(
            f"In {path}, {name} must be a number from {least:g} to {most:g}, not {value!r}."
        )
    return float(value)
