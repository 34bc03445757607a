"""Optional parts of a record, where one of another type counts as missing and is no fault."""

import json
from collections.abc import Mapping
from typing import Any


def decoded(text: object) -> object:
    """JSON within a record. A call that was cut off is no fault of the file, and stays in its turn."""
    try:
        return json.loads(str(text), strict=False)
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}


def as_list(value: object) -> list[Any]:
    """A single value is a list of one."""
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def objects_in(value: object) -> list[Mapping[str, Any]]:
    return [each for each in as_list(value) if isinstance(each, Mapping)]
