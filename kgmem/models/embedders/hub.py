"""Downloads a model from the Hugging Face hub, once."""

import os
import tempfile
from pathlib import Path

from kgmem.errors import InvalidInputError, UnavailableError
from kgmem.models.embedders import DEFAULT_EMBEDDER
from kgmem.models.embedders.layout import CONFIGS, TOKENIZER, WEIGHTS
from kgmem.server import locks
from kgmem.settings import cache_dir

SILENCE_SECONDS = 30.0

# Stored vectors are only comparable with those of the very same weights.
_PINNED = {DEFAULT_EMBEDDER: "751bff37182d3f1213fa05d7196b954e230abad9"}


def folder_of(name: str) -> Path:
    return cache_dir() / "embedders" / name.replace("/", "--")


def fetch(name: str) -> Path:
    """The model's folder. It appears whole or not at all, so one that exists needs no network."""
    folder = folder_of(name)
    if folder.is_dir():
        return folder

    lock = locks.held(Path(f"{folder}.lock"), locks.DOWNLOAD_SECONDS, doing=f"downloading {name}")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with lock, tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.is_dir():
                _download(name, Path(scratch, "model"))
                Path(scratch, "model").rename(folder)
    except OSError as error:
        raise UnavailableError(
            f"Cannot keep the embedder in {folder.parent}: {error}. Set KGMEM_CACHE to a writable folder."
        ) from error
    return folder


def _download(name: str, target: Path) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub

    revision = _PINNED.get(name)
    try:
        listed = huggingface_hub.model_info(name, revision=revision, timeout=SILENCE_SECONDS)
        offered = [file.rfilename for file in listed.siblings or ()]
        weights = next((file for file in WEIGHTS if file in offered), None)
        if weights and TOKENIZER in offered:
            for file in (weights, f"{weights}_data", TOKENIZER, *CONFIGS):
                if file in offered:
                    huggingface_hub.hf_hub_download(name, file, revision=revision, local_dir=target)
            return
    except Exception as error:  # the hub lets the errors of its changing HTTP and transfer libraries through
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise UnavailableError(
            f"Cannot download the embedder {name!r} from the Hugging Face hub: {cause}. Check the name and "
            "the network, or give a folder that holds the model as `embedder` or KGMEM_EMBEDDER. "
            "A hosted model is written 'litellm:provider/model'."
        ) from error
    raise InvalidInputError(
        f"The hub's {name!r} has no ONNX weights with a {TOKENIZER}. Choose a repository that has them, "
        "or export the model to ONNX and give its folder."
    )
