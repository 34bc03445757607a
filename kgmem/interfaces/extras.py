"""The optional parts' dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

from kgmem.errors import UnavailableError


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
