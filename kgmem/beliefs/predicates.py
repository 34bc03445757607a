"""The built-in predicates."""

from collections.abc import Mapping
from types import MappingProxyType

_ONE_VALUE = (
    "age born_on commutes_by diet from lives_in married_to name partner_of studies_at works_as works_at"
)
_MANY_VALUES = (
    "allergic_to dislikes does has_child has_friend has_parent has_pet has_sibling "
    "likes owns plays speaks studies uses"
)

# Whether each holds one value at a time.
PREDICATES: Mapping[str, bool] = MappingProxyType(
    dict.fromkeys(_ONE_VALUE.split(), True) | dict.fromkeys(_MANY_VALUES.split(), False)
)

# A predicate shares its timeline with its opposite, so that one supersedes the other.
OPPOSITES: Mapping[str, str] = {"dislikes": "likes"}
