"""What the optional parts need."""

from collections.abc import Iterator
from contextlib import contextmanager

from kgmem import InvalidInputError, Memory, UnavailableError


class MissingExtraError(UnavailableError, ImportError):
    """Also an ImportError, which is what code that probes for an optional part catches."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Wraps the imports of an extra's packages, to say how to install them."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f'This needs kgmem\'s "{extra}" extra ({error}). '
            f'In your clone of kgmem, run: pip install ".[{extra}]"'
        ) from error


def synchronous(memory: Memory) -> Memory:
    """The client that a framework was given. An `AsyncMemory`'s writes would never be awaited."""
    if not isinstance(memory, Memory):
        raise InvalidInputError(
            f"Pass a Memory, not {type(memory).__name__}. In an async run, kgmem calls it in a thread."
        )
    return memory
