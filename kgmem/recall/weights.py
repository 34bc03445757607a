"""Reading a ranking from its weights file."""

import json
import os
from collections.abc import Collection
from pathlib import Path

from kgmem.errors import InvalidInputError
from kgmem.recall.rank import Ranking
from kgmem.recall.rank.signals import FORMER_NAMES, SIGNALS

_BUILT_IN = {"fitted": "weights.json", "rrf": "rrf.json"}
_SETTINGS = {"knowledge_weight": (0.0, 1.0), "min_score": (0.0, 1.0), "spread": (1e-6, 1e6)}
_MAX_WEIGHT = 1e6


def load_ranking(spec: str | os.PathLike[str]) -> Ranking:
    """Takes "fitted", "rrf" or a weights file. What a file leaves out is as in "fitted"."""
    if not isinstance(spec, str | os.PathLike):
        raise InvalidInputError(f"ranking must be 'fitted', 'rrf' or a path, not {type(spec).__name__}.")
    folder = Path(__file__).parent
    path = folder / _BUILT_IN[spec] if isinstance(spec, str) and spec in _BUILT_IN else Path(spec)
    content = _read(folder / _BUILT_IN["fitted"]) | _read(path)
    weights = _weights(path, content.pop("weights"))
    settings = {}
    for name, value in content.items():
        _check_name(path, name, _SETTINGS)
        settings[name] = _number(path, name, value, *_SETTINGS[name])
    return Ranking(weights=weights, **settings)


def _weights(path: Path, given: object) -> dict[str, float]:
    if not isinstance(given, dict):
        raise InvalidInputError(f"In {path}, 'weights' must map signals' names to numbers.")
    weights = {}
    for written, value in given.items():
        if (name := FORMER_NAMES.get(written, written)) is not None:
            _check_name(path, name, SIGNALS)
            weights[name] = _number(path, written, value, -_MAX_WEIGHT, _MAX_WEIGHT)
    return weights


def _check_name(path: Path, name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InvalidInputError(f"{path} has the unknown name {name!r}; use {', '.join(known)}.")


def _read(path: Path) -> dict[str, object]:
    try:
        content = json.loads(path.read_text("utf-8"))
    except (OSError, ValueError, RecursionError) as error:
        raise InvalidInputError(
            f"Cannot read the ranking {str(path)!r}: {error}. Use 'fitted', 'rrf' or a JSON weights file."
        ) from None
    if not isinstance(content, dict):
        raise InvalidInputError(
            f"The ranking {path} must hold a JSON object; docs/guides/recall.md shows one."
        )
    return content


def _number(path: Path, name: str, value: object, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise InvalidInputError(
            f"In {path}, {name} must be a number from {least:g} to {most:g}, not {value!r}."
        )
    return float(value)
