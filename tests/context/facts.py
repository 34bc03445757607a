"""Facts made by hand."""

from datetime import UTC, datetime
from itertools import count

from kgmem import Fact

_numbers = count()


def typed(subject, predicate, value, day=1, said=1, **fields):
    at = datetime(2025, 1, day, tzinfo=UTC)
    defaults = {"id": f"f{next(_numbers)}", "text": f"{subject} {predicate.replace('_', ' ')} {value}"}
    times = {"valid_from": at, "valid_to": None, "asserted_at": at}
    sources = tuple(f"m{number}" for number in range(said))
    return Fact(
        subject=subject,
        predicate=predicate,
        value=value,
        confidence=1,
        sources=sources,
        **times | defaults | fields,
    )


def statement(text, kind="state", **fields):
    return typed("user", "statement", text, text=text, kind=kind, **fields)
