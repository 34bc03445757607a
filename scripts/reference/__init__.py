"""Generates docs/reference from the code: `python -m scripts.reference`."""

from pathlib import Path

from scripts.reference import interfaces, python, tables

FOLDER = Path(__file__).parents[2] / "docs" / "reference"
_NOTICE = "<!-- Generated from the code by `python -m scripts.reference`. Do not edit. -->"
_PAGES = {
    "python.md": python.clients,
    "records.md": python.records,
    "command.md": interfaces.command,
    "mcp.md": interfaces.mcp,
    "formats.md": tables.formats,
    "signals.md": tables.signals,
    "settings.md": tables.settings,
}


def pages() -> dict[Path, str]:
    texts = {}
    for name, blocks in _PAGES.items():
        texts[FOLDER / name] = "\n\n".join(filter(None, [_NOTICE, *blocks()])) + "\n"
    return texts
