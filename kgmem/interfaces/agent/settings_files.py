"""An agent's settings file: read as its owner saved it, and changed with the rest left as it was."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.interfaces.agent import state

Settings = dict[str, Any]

_BOM = "\ufeff"
# The server's table and its subtables, each up to its last setting: a comment after that is the next one's.
_SERVER_TABLE = re.compile(
    r"""(?:^\r?\n)?^[ \t]*\[mcp_servers\.(?:kgmem|"kgmem")(?:\.[^\]\n]+)?\][^\n]*\n?"""
    r"(?:(?:[ \t]*(?:#[^\n]*)?\r?\n)*[ \t]*[^\s#\[][^\n]*\n?)*",
    re.MULTILINE,
)


def read(path: Path) -> str | None:
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return None
    except (OSError, UnicodeError) as error:
        raise InvalidInputError(f"Cannot read {path}: {error}. Nothing was changed.") from None


def parse(path: Path, text: str | None) -> Settings:
    text = (text or "").removeprefix(_BOM)
    try:
        if path.suffix == ".toml":
            return tomllib.loads(text)
        settings = json.loads(text.strip() or "{}")
    except ValueError as error:
        raise InvalidInputError(f"Cannot read {path}: {error}. Mend it; nothing was changed.") from None
    if not isinstance(settings, dict):
        raise InvalidInputError(f"{path} holds no JSON object. Mend it; nothing was changed.")
    return settings


def rewritten(path: Path, text: str | None, settings: Settings) -> str:
    """The file's text with these settings, in the style that it had."""
    text = text or ""
    newline = "\r\n" if "\r\n" in text else "\n"
    if path.suffix == ".toml":
        return _toml(path, text, settings, newline)
    indent = re.search(r"^[ \t]+", text, re.MULTILINE)
    body = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False)
    body = body.encode(errors="backslashreplace").decode()  # half of an emoji, in a prompt that was cut short
    if text.endswith("\n") or not text.strip():
        body += "\n"
    return _BOM * text.startswith(_BOM) + body.replace("\n", newline)


def comparable(path: Path, text: str | None) -> list[str]:
    """Lines that differ only where the settings do, however the file is laid out."""
    if path.suffix == ".toml":
        return [line for line in (text or "").removeprefix(_BOM).splitlines() if line.strip()]
    lines = json.dumps(parse(path, text), indent=2).splitlines()[1:-1]
    return [line[2:].removesuffix(",") for line in lines]


def write(path: Path, text: str | None) -> None:
    """Through a symlink, and with the permissions that the file had. None removes it."""
    target = path.resolve()
    try:
        if text is None:
            target.unlink(missing_ok=True)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        mode = 0o600
        if target.exists():
            mode = target.stat().st_mode & 0o777
        state.replace(target, text.encode(), mode)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error}.") from None


def _toml(path: Path, text: str, settings: Settings, newline: str) -> str:
    """Only kgmem's own table ever changes, so comments and order stay. Parsing the result proves that."""
    text = _SERVER_TABLE.sub("", text)
    if server := settings.get("mcp_servers", {}).get("kgmem"):
        if text.removeprefix(_BOM):
            text = text.removesuffix(newline) + 2 * newline
        text += f"[mcp_servers.kgmem]{newline}"
        for key, value in server.items():
            text += f"{key} = {_toml_value(value)}{newline}"
    with suppress(InvalidInputError):
        if {"mcp_servers": {}} | parse(path, text) == {"mcp_servers": {}} | settings:
            return text
    raise InvalidInputError(
        f"Cannot edit mcp_servers in {path} as it is written. Give each server a table of its own, such as "
        "[mcp_servers.NAME]; nothing was changed."
    )


def _toml_value(value: object) -> str:
    if isinstance(value, dict):
        pairs = [f"{_toml_value(key)} = {_toml_value(each)}" for key, each in value.items()]
        return "{ " + ", ".join(pairs) + " }"
    return json.dumps(value, ensure_ascii=False)
