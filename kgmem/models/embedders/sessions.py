"""Opens an ONNX model. Optimising its graph is most of that time, so the result is kept in the cache."""

import hashlib
import platform
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgmem.settings import cache_dir

_LARGEST_KEPT = 200_000_000  # bytes


def open_session(weights: Path) -> Any:
    kept = _place_of(weights)
    if kept is None:
        return _session(weights)
    with suppress(Exception):  # onnxruntime's errors share no narrower base
        return _session(kept, optimise=False)
    draft = kept.with_name(f"{uuid.uuid4().hex}.part")
    try:
        kept.parent.mkdir(parents=True, exist_ok=True)
        session = _session(weights, save_as=draft)
        draft.replace(kept)
    except Exception:  # noqa: BLE001 (a cache that cannot be written only costs time, and a bad model fails again)
        return _session(weights)
    finally:
        with suppress(OSError):
            draft.unlink()
    return session


def _place_of(weights: Path) -> Path | None:
    """An optimised graph suits one model, one onnxruntime and one kind of machine."""
    import onnxruntime

    file = weights.stat()
    if file.st_size > _LARGEST_KEPT or Path(f"{weights}_data").exists():
        return None
    # A model elsewhere may be a scratch copy, and each of those would leave a file here.
    if not weights.is_relative_to(cache_dir()):
        return None
    made_for = (weights, file.st_size, file.st_mtime_ns, onnxruntime.__version__, platform.machine())
    return cache_dir() / "optimised" / f"{hashlib.sha256(repr(made_for).encode()).hexdigest()[:20]}.onnx"


def _session(path: Path, *, optimise: bool = True, save_as: Path | None = None) -> Any:
    import onnxruntime

    levels = onnxruntime.GraphOptimizationLevel
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    if not optimise:
        options.graph_optimization_level = levels.ORT_DISABLE_ALL
    if save_as:
        # The level above this one lays convolutions out for the processor, and cannot be carried to another.
        options.graph_optimization_level = levels.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(save_as)
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
