"""litellm, through which every hosted model is called."""

import logging
import os
import warnings
from functools import cache
from typing import Any

from kgmem.settings import env


@cache
def import_litellm() -> Any:
    """litellm, kept from fetching anything of its own, from reading `.env` and from printing."""
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
    os.environ["LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS"] = "True"
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # its own deprecations, which a caller can do nothing about
        import litellm

    # Its response types are built on first use, and pydantic then warns about them.
    warnings.filterwarnings("ignore", "Items? .* on TypedDict class .* `ReadOnly` qualifier", UserWarning)
    vars(litellm).update(telemetry=False, suppress_debug_info=True, disable_hf_tokenizer_download=True)
    if not env("LITELLM_LOG"):
        logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)  # failures come back as ModelError
    return litellm


def keyless(model: str, api_base: str | None = None) -> dict[str, str]:
    """A stand-in key for an OpenAI-compatible server: the client insists on one, and the server may not."""
    address = api_base or env("OPENAI_BASE_URL") or env("OPENAI_API_BASE")
    litellm = import_litellm()
    has_key = env("OPENAI_API_KEY") or litellm.api_key or litellm.openai_key
    if address and model.startswith("openai/") and not has_key:
        return {"api_key": "none"}
    return {}


def listing(model: str) -> dict[str, Any]:
    """What litellm's table says of a model. Its look-up functions are avoided, since some ask the server."""
    table = import_litellm().model_cost
    return dict(table.get(model) or table.get(model.partition("/")[2]) or {})
