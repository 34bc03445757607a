"""Records as JSON values: the one form that the command, MCP and the explorer all start from."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from datetime import date
from typing import Any, TypeAlias

from kgmem import Fact

Json: TypeAlias = dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Serialiser:
    """Records become objects, sequences lists, and times ISO text."""

    left_out: Collection[str] = ()  # fields, of any record
    names_kind: bool = False  # whether each record says what it is, under "kind"
    text: Callable[[str], str] = str

    def __call__(self, value: object) -> Any:
        if isinstance(value, str):
            return self.text(value)
        if value is None or isinstance(value, float | int):  # most values; the later tests are slow
            return value
        if isinstance(value, date):
            return value.isoformat()
        if is_dataclass(value):
            return self._record(value)
        if isinstance(value, Mapping):
            return {key: self(item) for key, item in value.items()}
        if isinstance(value, Sequence):
            return list(map(self, value))
        return value

    def _record(self, record: Any) -> Json:
        made: Json = {}
        for field in fields(record):
            if field.name not in self.left_out:
                made[field.name] = self(getattr(record, field.name))
        if self.names_kind and isinstance(record, Fact):
            made["fact_kind"] = made.pop("kind", None)  # "kind" is taken, as for every other item
        if self.names_kind:
            made.setdefault("kind", type(record).__name__.lower())
        return made


to_json = Serialiser()
