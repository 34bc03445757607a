"""Finds, fetches and loads spaCy's trained English pipeline. Nothing here installs a package."""

import importlib.util
import json
import logging
import os
import shutil
import tempfile
import time
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from kgmem import settings
from kgmem.errors import ModelError

if TYPE_CHECKING:
    from spacy.language import Language

BLANK = "blank"
HUB_REPOSITORY = "spacy/en_core_web_sm"
_PACKAGES = ("en_core_web_sm", "en_core_web_md", "en_core_web_lg", "en_core_web_trf")
_UNUSED = ("tagger", "parser", "senter", "attribute_ruler", "lemmatizer", "morphologizer", "textcat")
_HUB_TIMEOUT = 5
_RETRY_AFTER = 7 * 24 * 3600
_REMEDY = (
    "run `python -m spacy download en_core_web_sm`, or set KGMEM_SPACY_MODEL to a package or a folder, "
    'or to "blank" to do without'
)

log = logging.getLogger(__name__)


def find() -> str | None:
    """A trained pipeline that is on this machine already."""
    for package in _PACKAGES:
        if importlib.util.find_spec(package):
            return package
    return str(_download_dir()) if _download_dir().is_dir() else None


def exists(name: str) -> bool:
    """Whether a name is a folder or an installed package."""
    return os.path.isdir(os.path.expanduser(name)) or (  # noqa: PTH111, PTH112 - Path raises on odd names
        name.isidentifier() and importlib.util.find_spec(name) is not None
    )


def is_english(name: str) -> bool:
    """What a pipeline says of itself, which takes no loading. False if it does not say."""
    folder = Path(name).expanduser()
    with suppress(OSError, ValueError, KeyError):
        if not folder.is_dir() and name.isidentifier() and (spec := importlib.util.find_spec(name)):
            folder = Path(spec.origin or "").parent
        return bool(json.loads((folder / "meta.json").read_bytes())["lang"] == "en")
    return False


def load_default() -> "Language | None":
    """The best pipeline to be had, or None for the blank one."""
    if name := find() or _fetch():
        try:
            return load(name)
        except ModelError as error:
            _say_once(f"{error} Until then, names are found by their spelling alone.")
            return None
    _say_once(
        f"No trained spaCy pipeline, so names are found by their spelling alone. To add one, {_REMEDY}."
    )
    return None


@cache
def load(name: str) -> "Language":
    """A package or a folder, with only what finds entities. Each is loaded once in a process."""
    if not exists(name):
        raise ModelError(f"The spaCy pipeline {name!r} is neither installed nor a folder: {_REMEDY}.")
    try:
        with warnings.catch_warnings():
            # Pipelines trained on an earlier minor release warn, and work.
            warnings.filterwarnings("ignore", message=r"\[W095\]")
            import spacy

            folder = Path(name).expanduser()
            # The training texts' words are slow to load, and a component adds its own labels.
            nlp = spacy.load(folder if folder.is_dir() else name, exclude=[*_UNUSED, "strings"])
    except Exception as error:  # a pipeline runs its own code as it loads, and can raise anything
        raise ModelError(f"The spaCy pipeline {name!r} cannot be loaded ({error}): {_REMEDY}.") from error
    # In the English pipelines the recogniser has its own encoder, and the shared one would run for nothing.
    if "tok2vec" in nlp.pipe_names and not getattr(nlp.get_pipe("tok2vec"), "listening_components", True):
        nlp.remove_pipe("tok2vec")
    return nlp


@cache
def _say_once(message: str) -> None:
    log.warning(message)


def _download_dir() -> Path:
    return settings.cache_dir() / "spacy" / "en_core_web_sm"


def _fetch() -> str | None:
    """Download the small pipeline. A failure is remembered on disk, so later processes start at once."""
    target = _download_dir()
    failed = target.with_suffix(".failed")
    with suppress(OSError):
        if time.time() - failed.stat().st_mtime < _RETRY_AFTER:
            return None
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        _download(target)
    except Exception as error:  # noqa: BLE001 - the hub's HTTP client has its own errors, and none may stop a write
        if not target.is_dir():  # else another process got there first
            log.debug("Could not fetch %s: %s", HUB_REPOSITORY, error)
            with suppress(OSError):
                failed.touch()
            return None
    return str(target)


def _download(target: Path) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import huggingface_hub as hub

    # Not snapshot_download: it lists the repository with no timeout.
    info = hub.model_info(HUB_REPOSITORY, timeout=_HUB_TIMEOUT, token=False)
    partial = Path(tempfile.mkdtemp(dir=target.parent))
    try:
        for file in info.siblings or ():
            if not file.rfilename.endswith(".whl") and file.rfilename.split("/")[0] not in _UNUSED:
                hub.hf_hub_download(
                    HUB_REPOSITORY, file.rfilename, revision=info.sha, local_dir=partial, token=False
                )
        partial.rename(target)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
