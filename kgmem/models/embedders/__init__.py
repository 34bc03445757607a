"""Embedders by name: a hub name or a folder with an ONNX model, or "litellm:" and a hosted model."""

import functools
import os
import re
import threading
from pathlib import Path

from kgmem.errors import InvalidInputError, ModelError
from kgmem.protocols import Embedder

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
HOSTED_PREFIX = "litellm:"

_DEFAULT_SPELLINGS = {
    "all-minilm-l6-v2",
    "xenova/all-minilm-l6-v2",
    "sentence-transformers/all-minilm-l6-v2",
}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_loading = threading.Lock()


class RefusedTextsError(ModelError):
    """An embedder that works would not take some texts. `vectors` has the others', and None for those."""

    def __init__(self, message: str, vectors: list[list[float] | None]) -> None:
        super().__init__(message)
        self.vectors = vectors


def canonical_name(name: str) -> str:
    """The spelling that the store records. It loads and downloads nothing."""
    name = name.strip()
    if not name.removeprefix(HOSTED_PREFIX) or "\0" in name:
        raise InvalidInputError(
            f"{name!r} names no embedder. Give a hub name such as {DEFAULT_EMBEDDER!r}, a folder, "
            f"or {HOSTED_PREFIX!r} followed by a model."
        )
    if name.lower() in _DEFAULT_SPELLINGS:
        return DEFAULT_EMBEDDER
    # "owner/model" is always a hub name, so that its meaning cannot change with the working directory.
    if name.startswith(HOSTED_PREFIX) or _HUB_NAME.fullmatch(name):
        return name
    return os.path.abspath(os.path.expanduser(name))  # noqa: PTH100, PTH111 (pathlib's versions read the disk)


def load_embedder(name: str) -> Embedder:
    """The embedder of that name, loaded once a process and downloaded if need be."""
    with _loading:
        return _load(canonical_name(name))


@functools.cache
def _load(name: str) -> Embedder:
    if name.startswith(HOSTED_PREFIX):
        from kgmem.models.embedders.hosted import HostedEmbedder

        return HostedEmbedder(name)

    from kgmem.models.embedders.hub import fetch
    from kgmem.models.embedders.local import OnnxEmbedder

    return OnnxEmbedder(name, Path(name) if Path(name).is_absolute() else fetch(name))


def _unlock_in_child() -> None:
    global _loading
    _loading = threading.Lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_unlock_in_child)
