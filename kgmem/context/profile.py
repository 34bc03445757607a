"""A person's beliefs as prompt text."""

from collections.abc import Sequence

from kgmem.recall.prompt import hits_context
from kgmem.records import Context, Fact, Hit
from kgmem.validation import as_count


def facts_context(facts: Sequence[Fact], max_tokens: int) -> Context:
    """As many of the facts as fit, in their order."""
    hits = [Hit(id=f.id, kind="fact", namespace="", text=f.text, score=1, at=f.valid_from) for f in facts]
    return hits_context(hits, max_tokens=as_count(max_tokens, "max_tokens"))
