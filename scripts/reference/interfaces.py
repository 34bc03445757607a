"""The command's flags and the MCP tools, as their users are told of them."""

import asyncio
import typing
from collections.abc import Iterator
from typing import Any

import typer

from kgmem import AsyncMemory
from kgmem.interfaces.cli.app import app
from kgmem.interfaces.mcp import create_server
from scripts.reference.markdown import code, prose, table


def command() -> Iterator[str]:
    yield "# The command"
    yield (
        "`python -m kgmem` is the same program. Times are ISO dates or times, in UTC if they have no zone. "
        "[Scripts](../guides/integrations.md#the-command-in-scripts) has the exit codes and the JSON."
    )
    yield from _subcommands(typer.main.get_command(app), "kgmem")


def mcp() -> Iterator[str]:
    yield "# MCP tools"
    yield "[Connect a client](../guides/integrations.md#mcp) with `kgmem mcp`."
    for tool in asyncio.run(create_server(AsyncMemory(), allow_forget=True).list_tools()):
        yield f"## {tool.name}"
        yield prose(" ".join(tool.description.split()))
        rows = []
        for name, schema in tool.input_schema["properties"].items():
            default = _default(schema.get("default"), name in tool.input_schema.get("required", ()))
            rows.append([code(name), _json_type(schema), default, schema.get("description", "")])
        yield table(["Argument", "Type", "Default", "Meaning"], rows)
        result = f"Returns {code(*tool.output_schema['properties'])}."
        if tool.annotations.read_only_hint:
            result += " It only reads."
        if tool.annotations.destructive_hint:
            result += " It is marked destructive."
        yield result


def _subcommands(group: Any, prefix: str) -> Iterator[str]:
    context = typer.Context(group)
    for name in group.list_commands(context):
        child = group.get_command(context, name)
        if child.hidden:
            continue
        yield f"## {prefix} {name}"
        yield prose(child.help)
        hints = typing.get_type_hints(child.callback) if child.params else {}
        rows = [_parameter(parameter, hints[parameter.name]) for parameter in child.params]
        yield table(["Argument", "Default", "Meaning"], rows)
        if hasattr(child, "list_commands"):
            yield from _subcommands(child, f"{prefix} {name}")


def _parameter(parameter: Any, hint: Any) -> list[str]:
    names = code(*parameter.opts, *parameter.secondary_opts)
    if parameter.param_type_name == "argument":
        names = code(parameter.metavar or parameter.name.upper())
    elif parameter.metavar:
        names += f" {code(parameter.metavar)}"
    meaning = parameter.help or ""
    if typing.get_origin(hint) is typing.Literal:
        meaning += f" One of {code(*typing.get_args(hint))}."
    if parameter.multiple or parameter.nargs == -1:
        meaning += " Repeatable."
    return [names, _default(parameter.default, parameter.required), meaning]


def _default(value: object, required: bool) -> str:
    if required:
        return "required"
    if value is None or value is False or callable(value):
        return ""
    return code(value)


def _json_type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return code(*schema["enum"])
    if "anyOf" in schema:
        return " or ".join(_json_type(form) for form in schema["anyOf"] if form.get("type") != "null")
    return str(schema.get("type", "any"))
