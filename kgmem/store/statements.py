"""Cypher statements by name: `items.write` is the part of cypher/items.cypher under `// name: write`."""

import re
from functools import cache
from importlib.resources import files


@cache
def statements_in(file: str) -> dict[str, str]:
    _, *parts = re.split(r"^// name: (\w+)\n", (files(__package__) / file).read_text("utf-8"), flags=re.M)
    return {name: text.strip() for name, text in zip(parts[::2], parts[1::2], strict=True)}


def statement(name: str, **parts: str | int) -> str:
    """A statement, with each `{{part}}` filled in.

    Parts are for what Cypher cannot take as a parameter, such as an index's name, and never hold users'
    text. `{{file.name}}` includes another statement.
    """
    text = _template(name)
    for part, value in parts.items():
        text = text.replace("{{" + part + "}}", str(value))
    return text


@cache
def _template(name: str) -> str:
    file, _, section = name.partition(".")
    text = statements_in(f"cypher/{file}.cypher")[section]
    return re.sub(r"\{\{(\w+\.\w+)\}\}", lambda included: _template(included[1]), text)
