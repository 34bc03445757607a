"""What a model's folder says about how to run it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from kgmem.errors import InvalidInputError

# In order of preference: int8 is about twice as fast, and finds as much.
WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
CONFIGS = (
    "config.json",
    "tokenizer_config.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)
# Conversions to ONNX often leave the sentence-transformers settings out. 256 tokens suit every common
# model, and a vector of more text than that is too vague to find one remark in it.
_USUAL_MAX_TOKENS = 256
_E5 = re.compile(r"(^|[/_-])e5[_-]", re.IGNORECASE)
_BGE = re.compile(r"(^|[/_-])bge[_-]", re.IGNORECASE)

Pooling = Literal["mean", "first", "last"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Layout:
    weights: Path
    tokenizer: Path
    pooling: Pooling
    max_length: int  # with the prefix and the special tokens
    query_prefix: str
    document_prefix: str


def read_layout(folder: Path) -> Layout:
    weights = next((folder / name for name in WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise InvalidInputError(
            f"{str(folder)!r} is not a folder with an ONNX embedder: it needs {TOKENIZER} and one of "
            f"{', '.join(WEIGHTS)}. Write a hub name as 'owner/model', a relative folder as './folder', "
            "and a hosted model as 'litellm:provider/model'."
        )
    model, tokenizer, sentence, library, pooling = (_read_config(folder / name) for name in CONFIGS)
    origin = f"{folder.name}/{model.get('_name_or_path', '')}"
    prompts = library.get("prompts") or {}
    usual_query, usual_document = ("query: ", "passage: ") if _E5.search(origin) else ("", "")
    return Layout(
        weights=weights,
        tokenizer=folder / TOKENIZER,
        pooling=_pooling(pooling, origin),
        max_length=sentence.get("max_seq_length")
        or int(min(_USUAL_MAX_TOKENS, tokenizer.get("model_max_length", _USUAL_MAX_TOKENS))),
        query_prefix=prompts.get("query") or usual_query,
        document_prefix=prompts.get("document") or prompts.get("passage") or usual_document,
    )


def _pooling(config: dict[str, Any], origin: str) -> Pooling:
    if not config:
        return "first" if _BGE.search(origin) else "mean"
    if config.get("pooling_mode_cls_token") or config.get("pooling_mode") == "cls":
        return "first"
    if config.get("pooling_mode_lasttoken") or config.get("pooling_mode") == "lasttoken":
        return "last"
    return "mean"


def _read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InvalidInputError(f"Cannot read {path}: {error}. Repair it, or get the model again.") from error
