"""JSON from a file, checked against a dataclass."""

from collections.abc import Iterator
from functools import cache
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from kgmem.errors import InvalidInputError
from kgmem.formats import json_records
from kgmem.formats.files import File, Unfinished, UnreadableError
from kgmem.formats.json_records import Record
from kgmem.reports import Problem

T = TypeVar("T")


def shaped(shape: type[T], value: object) -> T:
    """`value` as a `shape`, or an error that names the first field at fault."""
    try:
        result: T = _adapter(cast(Any, shape)).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"])) or "the record"
        reason = "Unknown key" if first["type"] == "unexpected_keyword_argument" else first["msg"]
        raise InvalidInputError(f"{field}: {reason}. docs/guides/evaluation.md gives the format.") from None
    return result


def whole_records(file: File) -> Iterator[Record]:
    """Every record or an error, since a score over what happened to be readable would mislead."""
    try:
        for record in json_records.records(file):
            if isinstance(record, Unfinished):
                break
            if isinstance(record, Problem):
                raise InvalidInputError(str(record))
            yield record
    except UnreadableError as error:
        raise InvalidInputError(str(file.problem(error, f"line {error.line}"))) from None


@cache
def _adapter(shape: Any) -> TypeAdapter[Any]:
    return TypeAdapter(shape)
