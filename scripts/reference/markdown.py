"""The pieces of Markdown that the pages share."""

import re
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Nothing, if there are no rows."""
    lines = [_row(row) for row in rows]
    if not lines:
        return ""
    return "\n".join([_row(header), "|---" * len(header) + "|", *lines])


def code(*values: object) -> str:
    return ", ".join(f"`{value}`" for value in values)


def prose(text: str | None) -> str:
    """Text in which a `<tag>` outside code is shown, and not taken for HTML."""
    return re.sub(r"(`[^`]*`)|<", lambda found: found[1] or "&lt;", text or "")


def _row(cells: Sequence[str]) -> str:
    escaped = [" ".join(prose(cell).split()).replace("|", r"\|") for cell in cells]
    return f"| {' | '.join(escaped)} |"
