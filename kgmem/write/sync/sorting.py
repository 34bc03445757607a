"""An import into many namespaces. Each file is read once, and each namespace gets its share of it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from tempfile import SpooledTemporaryFile
from typing import IO, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats.files import PassedOver
from kgmem.formats.reader import Read
from kgmem.formats.source import Spool
from kgmem.records import Document, Session
from kgmem.reports import Problem
from kgmem.validation import as_name

NamespaceOf: TypeAlias = Callable[[Session | Document], str | None]
Found: TypeAlias = Read | PassedOver

_SPOOLED_IN_MEMORY = 2**20
_LEFT_OUT = "It was given no namespace, as when it is of no project or its project has opted out."


def runs(
    all_found: Iterable[Found], namespace_of: NamespaceOf | None, own: str
) -> Iterator[tuple[str, Iterable[Found]]]:
    """Files in a row that go to one namespace, and so may share transactions. `own` gets what has none."""
    if namespace_of is None:
        yield own, all_found
        return
    for namespace, run in groupby(_shares(all_found, namespace_of, own), key=itemgetter(0)):
        yield namespace, map(itemgetter(1), run)


def _shares(all_found: Iterable[Found], namespace_of: NamespaceOf, own: str) -> Iterator[tuple[str, Found]]:
    for found in all_found:
        if isinstance(found, PassedOver) or not (found.source.session_starts or found.source.document_ids):
            yield own, found
            continue
        with SpooledTemporaryFile(_SPOOLED_IN_MEMORY, prefix="kgmem-") as disk:
            yield from _shares_of(found, namespace_of, own, disk)


def _shares_of(
    read: Read, namespace_of: NamespaceOf, own: str, disk: IO[bytes]
) -> Iterator[tuple[str, Found]]:
    source = read.source
    spools: dict[str, Spool] = {}
    problems: list[Problem] = []
    refused: Counter[str] = Counter()  # how many records, by the reason
    is_any_left_out = False
    for result in read.results:
        if isinstance(result, Problem):
            problems.append(result)
            continue
        try:
            if (namespace := namespace_of(result)) is None:
                is_any_left_out = True
                continue
            namespace = as_name(namespace, "The namespace")
        except InvalidInputError as error:
            refused[str(error)] += 1
            continue
        if namespace not in spools:
            spools[namespace] = Spool(source.emptied(), disk)
        spools[namespace].add(result)

    for namespace, spool in spools.items():
        yield namespace, Read(spool.source, spool, read.file)
    for reason, count in refused.items():
        place = source.name if count == 1 else f"{source.name}, {count:,} sessions or documents"
        problems.append(Problem(place=place, reason=reason))
    if problems:
        yield own, Read(replace(source.emptied(), whole=False), problems)
    if is_any_left_out:
        yield own, PassedOver(Problem(place=source.name, reason=_LEFT_OUT))
