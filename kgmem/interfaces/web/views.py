"""Records as the page takes them: JSON values, with long texts cut."""

from kgmem.interfaces.serialiser import Json, Serialiser

__all__ = ["Json", "cut", "view"]

MAX_CHARACTERS = 20_000


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


view = Serialiser(
    # The page shows none of these, and the first two can be megabytes long.
    left_out={"metadata", "tool_calls", "before", "after", "messages", "path", "signals", "sources"},
    names_kind=True,
    text=lambda text: cut(text, MAX_CHARACTERS),
)
