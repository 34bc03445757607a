"""Long-term memory for AI agents, kept in Neo4j."""

from importlib import import_module
from typing import TYPE_CHECKING

from kgmem.beliefs.predicates import PREDICATES
from kgmem.errors import (
    ConflictError,
    InvalidInputError,
    KgmemError,
    ModelError,
    NotFoundError,
    UnavailableError,
)
from kgmem.protocols import LLM, Claim, Completion, Embedder, Excerpt, Extraction, Extractor, Progress
from kgmem.records import Context, Document, Entity, Fact, Hit, Hop, Message, Neighbour, Session, Summary
from kgmem.reports import ExtractionReport, FileReport, Forgotten, Problem, Removal, Report, Status

# These bring in the Neo4j driver and NumPy, so they are imported on first use.
if TYPE_CHECKING:
    from kgmem.answer import Answer, Step, Timings, Usage
    from kgmem.async_memory import AsyncMemory
    from kgmem.extract.llm import LLMExtractor
    from kgmem.memory import Memory
    from kgmem.recall import Explanation, Recall
else:
    _MODULES = {
        **dict.fromkeys(("Answer", "Step", "Timings", "Usage"), "answer"),
        **dict.fromkeys(("Explanation", "Recall"), "recall"),
        "AsyncMemory": "async_memory",
        "LLMExtractor": "extract.llm",
        "Memory": "memory",
    }

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module 'kgmem' has no attribute {name!r}")
        return getattr(import_module(f"kgmem.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__all__ = [
    "LLM",
    "PREDICATES",
    "Answer",
    "AsyncMemory",
    "Claim",
    "Completion",
    "ConflictError",
    "Context",
    "Document",
    "Embedder",
    "Entity",
    "Excerpt",
    "Explanation",
    "Extraction",
    "ExtractionReport",
    "Extractor",
    "Fact",
    "FileReport",
    "Forgotten",
    "Hit",
    "Hop",
    "InvalidInputError",
    "KgmemError",
    "LLMExtractor",
    "Memory",
    "Message",
    "ModelError",
    "Neighbour",
    "NotFoundError",
    "Problem",
    "Progress",
    "Recall",
    "Removal",
    "Report",
    "Session",
    "Status",
    "Step",
    "Summary",
    "Timings",
    "UnavailableError",
    "Usage",
]
