"""Compares two descriptions of kgmem's surface, and says what would break a program written for the first.

A description is nested dicts. A key may be added and never dropped, a list is a set that may only grow, and
null matches anything. LIMITS are the opposite: each may be loosened or dropped, and never added.
"""

LIMITS = {
    "!required": lambda old, new: True,
    "!choices": lambda old, new: set(old) <= set(new),
    "!least": lambda old, new: new <= old,
    "!most": lambda old, new: new >= old,
}


def breaks(old, new, path=""):
    if old is None:
        return []
    if isinstance(old, dict) and isinstance(new, dict):
        return _lost(old, new, path) + _demanded(old, new, path)
    if isinstance(old, list) and isinstance(new, list):
        return [f"{path} no longer has {item!r}" for item in old if item not in new]
    return [] if old == new else [f"{path} was {old!r}, and is {new!r}"]


def _lost(old, new, path):
    found = []
    for key, value in old.items():
        if key in LIMITS:
            continue
        if key in new:
            found += breaks(value, new[key], f"{path}/{key}")
        else:
            found.append(f"{path}/{key} is gone")
    return found


def _demanded(old, new, path):
    found = []
    for key, value in new.items():
        if key in LIMITS:
            if key not in old or not LIMITS[key](old[key], value):
                found.append(f"{path}/{key} is stricter: {value!r}")
        elif key not in old and isinstance(value, dict) and "!required" in value:
            found.append(f"{path}/{key} is new, and required")
    return found
