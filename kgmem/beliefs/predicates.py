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

# The predicate of a fact whose value is a clause in its speaker's own words.
STATEMENT = "statement"

# A predicate shares its timeline with its opposite, so that one supersedes the other.
OPPOSITES: Mapping[str, str] = {"dislikes": "likes"}

# How a fact's text says the predicates whose names do not read as verbs.
PHRASES: Mapping[str, str] = {
    "age": "is aged",
    "allergic_to": "is allergic to",
    "born_on": "was born on",
    "diet": "follows the diet",
    "from": "is from",
    "married_to": "is married to",
    "name": "is named",
    "partner_of": "is the partner of",
}
