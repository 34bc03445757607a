"""Long-term memory for AI agents, kept in Neo4j."""

from kgmem.answer import Answer, Step, Timings, Usage
from kgmem.async_memory import AsyncMemory
from kgmem.beliefs.llm import LLMExtractor
from kgmem.beliefs.predicates import PREDICATES
from kgmem.errors import (
    ConflictError,
    InvalidInputError,
    KgmemError,
    ModelError,
    NotFoundError,
    UnavailableError,
)
from kgmem.memory import Memory
from kgmem.protocols import LLM, Claim, Completion, Embedder, Excerpt, Extraction, Extractor, Progress
from kgmem.recall import Explanation, Recall
from kgmem.records import Context, Document, Entity, Fact, Hit, Hop, Message, Neighbour, Session, Summary
from kgmem.reports import ExtractionReport, Forgotten, Problem, Report, Status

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
    "Report",
    "Session",
    "Status",
    "Step",
    "Summary",
    "Timings",
    "UnavailableError",
    "Usage",
]
