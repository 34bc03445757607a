"""Describes what kgmem declares to its users, in the form that `compatibility.breaks` compares.

It reaches kgmem by public names only, and leaves out prose, annotations and where a thing is defined.
"""

import asyncio
import dataclasses
import gc
import importlib
import inspect
import logging
import re
import sys
import typing
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from unittest import mock

import pydantic
import typer
import typing_extensions

import kgmem

MODULES = [
    "kgmem",
    "kgmem.interfaces.cli",
    "kgmem.interfaces.langchain",
    "kgmem.interfaces.langgraph",
    "kgmem.interfaces.mcp",
    "kgmem.interfaces.openai_agents",
    "kgmem.interfaces.web",
]
SPECIAL_METHODS = "aenter aexit call enter exit getitem iter len"
SCHEMA_LIMITS = {
    "enum": "!choices",
    **dict.fromkeys(["minimum", "exclusiveMinimum", "minLength", "minItems"], "!least"),
    **dict.fromkeys(["maximum", "exclusiveMaximum", "maxLength", "maxItems"], "!most"),
}


def python():
    described = {}
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        names = ["main"] if module_name.endswith(".cli") else module.__all__
        described[module_name] = {name: describe(getattr(module, name)) for name in names}
    return described


def describe(thing):
    if isinstance(thing, Mapping):
        return dict(thing)
    if typing.get_origin(thing):
        return repr(thing)
    if inspect.isclass(thing):
        return _class(thing)
    if inspect.isroutine(thing):
        return _function(thing)
    return repr(thing)


def _class(cls):
    described = {"bases": _public_bases(cls)}
    if issubclass(cls, BaseException):
        return described
    if typing_extensions.is_typeddict(cls):
        return described | {"members": dict.fromkeys(cls.__annotations__, "attribute")}
    if issubclass(cls, pydantic.BaseModel):
        return described | {"fields": _model_fields(cls)}
    if typing.Protocol in cls.__bases__:
        return described | {"members": _protocol_members(cls)}
    parameters = _parameters(cls)
    members = {name: _member(cls, name) for name in _member_names(cls)}
    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            members[field.name] = "attribute"
            if field.default_factory is not dataclasses.MISSING:
                parameters[field.name]["default"] = _default(field.default_factory())
    return described | {"parameters": parameters, "members": members}


def _public_bases(cls):
    names = []
    for base in cls.__mro__[1:]:
        foreign = base.__module__ in ("builtins", "collections.abc") or base.__name__ == "BaseRetriever"
        if base is not object and (foreign or base.__name__ in kgmem.__all__):
            names.append(base.__name__)
    return names


def _member_names(cls):
    special = [f"__{name}__" for name in SPECIAL_METHODS.split()]
    return [name for name in dir(cls) if name in special or not name.startswith("_")]


def _member(cls, name):
    member = getattr(cls, name)
    if name.startswith("__"):
        return "special"
    return _function(member, skip=1) if inspect.isfunction(member) else "attribute"


def _protocol_members(cls):
    """Users implement these, so a new member or parameter breaks them even if it has a default."""
    members = {name: {"!required": True} for name in inspect.get_annotations(cls)}
    for name in _member_names(cls):
        members[name] = {"!required": True}
        if inspect.isfunction(member := getattr(cls, name)):
            members[name]["called with"] = ", ".join(_parameters(member, skip=1))
    return members


def _model_fields(cls):
    fields = {}
    for name, field in cls.model_fields.items():
        if name in cls.__base__.model_fields:
            continue
        if field.is_required():
            fields[name] = {"!required": True}
        else:
            fields[name] = {"default": _default(field.get_default(call_default_factory=True))}
    return fields


def _function(function, skip=0):
    return {"async": inspect.iscoroutinefunction(function), "parameters": _parameters(function, skip)}


def _parameters(function, skip=0):
    described = {}
    for position, parameter in enumerate(list(inspect.signature(function).parameters.values())[skip:]):
        if parameter.kind is parameter.VAR_KEYWORD:
            described |= _unpacked(function, parameter)
            continue
        if parameter.kind is parameter.VAR_POSITIONAL:
            described["*"] = {"position": position}
            continue
        entry = {}
        if parameter.kind is not parameter.KEYWORD_ONLY:
            entry["position"] = position
        if parameter.default is parameter.empty:
            entry["!required"] = True
        else:
            entry["default"] = _default(parameter.default)
        name = str(position) if parameter.kind is parameter.POSITIONAL_ONLY else parameter.name
        described[name] = entry
    return described


def _unpacked(function, parameter):
    """The names that `**options: Unpack[Options]` takes."""
    hint = parameter.annotation
    if isinstance(hint, str):
        hint = typing.get_type_hints(function)[parameter.name]
    if typing.get_origin(hint) is not typing.Unpack:
        return {"**": {}}
    [options] = typing.get_args(hint)
    described = {name: {} for name in sorted(options.__optional_keys__)}
    return described | {name: {"!required": True} for name in sorted(options.__required_keys__)}


def _default(value):
    if dataclasses.is_dataclass(value):  # its repr would change with each new field
        return f"{type(value).__name__}()"
    return "a function" if callable(value) else repr(value)


@cache
def typer_app():
    """The app that the command's entry point runs, without the entry point's settings for a whole process."""
    from kgmem.interfaces.cli import main

    driver_log = logging.getLogger("neo4j")
    level = driver_log.level
    with (
        mock.patch.object(typer.Typer, "__call__", autospec=True) as run,
        mock.patch.object(sys, "argv", ["kgmem", "--help"]),
    ):
        main()
    gc.unfreeze()
    driver_log.setLevel(level)
    return run.call_args.args[0]


def commands(app=None):
    return _commands(typer.main.get_command(app or typer_app()), "kgmem")


def _commands(command, name):
    parameters, position = {}, 0
    for parameter in command.params:
        entry = _command_parameter(parameter, typing.get_type_hints(command.callback)[parameter.name])
        if parameter.param_type_name == "argument":
            position += 1
            parameters[f"argument {position}"] = entry
        else:
            parameters |= dict.fromkeys([*parameter.opts, *parameter.secondary_opts], entry)
    described = {name: parameters}
    if hasattr(command, "list_commands"):
        context = typer.Context(command)
        for child in command.list_commands(context):
            described |= _commands(command.get_command(context, child), f"{name} {child}")
    return described


def _command_parameter(parameter, hint):
    entry = {"takes": "nothing" if getattr(parameter, "is_flag", False) else "a value"}
    if parameter.required:
        entry["!required"] = True
    else:
        entry["default"] = _default(parameter.default)
    if parameter.multiple or parameter.nargs == -1:
        entry["repeats"] = True
    if variables := parameter.envvar:
        entry["variables"] = [variables] if isinstance(variables, str) else list(variables)
    if typing.get_origin(hint) is typing.Literal:
        entry["!choices"] = list(typing.get_args(hint))
    for limit, attribute in (("!least", "min"), ("!most", "max")):
        if (bound := getattr(parameter, attribute)) is not None:
            entry[limit] = bound
    return entry


def variables():
    """The settings that the source names. NEO4J_HOME is Neo4j's own."""
    names = set()
    for path in Path(kgmem.__file__).parent.rglob("*.py"):
        names.update(re.findall(r'"((?:KGMEM|NEO4J)_[A-Z_]+)"', path.read_text("utf-8")))
    return sorted(names - {"NEO4J_HOME"})


def mcp_tools():
    from kgmem.interfaces.mcp import create_server

    def offered(**options):
        return asyncio.run(create_server(kgmem.AsyncMemory(), **options).list_tools())

    by_default = [tool.name for tool in offered()]
    described = {}
    for tool in offered(allow_forget=True):
        described[tool.name] = {
            "by default": tool.name in by_default,
            "hints": tool.annotations.model_dump(exclude_none=True, exclude={"title"}),
            "input": input_schema(tool.input_schema),
            "output": tool.output_schema and output_schema(tool.output_schema),
        }
    return described


def http_api():
    from kgmem.interfaces.api.app import create_app

    document = create_app(mock.Mock(), rate=1).openapi()
    root = {"$defs": document["components"]["schemas"]}
    described = {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            described[f"{method.upper()} {path}"] = own = {"parameters": {}, "body": {}, "replies": {}}
            for parameter in operation.get("parameters", ()):
                required = {"!required": True} if parameter.get("required") else {}
                own["parameters"][parameter["name"]] = input_schema(parameter["schema"], root) | required
            for media, content in operation.get("requestBody", {}).get("content", {}).items():
                own["body"][media] = input_schema(content.get("schema", {}), root)
            for status, reply in operation["responses"].items():
                if status < "300" and (content := reply.get("content", {}).get("application/json")):
                    own["replies"][status] = output_schema(content.get("schema", {}), root, depth=5)
    return described


def input_schema(schema, root=None):
    """What a caller may send. It may come to take more types, and to need less."""
    root = root or schema
    described = {"types": []}
    if "default" in schema:
        described["default"] = repr(schema["default"])
    for form in _forms(schema, root):
        described["types"].append(form.get("type", "any"))
        for keyword, limit in SCHEMA_LIMITS.items():
            if keyword in form:
                described[limit] = form[keyword]
        if "items" in form:
            described["[]"] = input_schema(form["items"], root)
        for name, child in form.get("properties", {}).items():
            described[f".{name}"] = input_schema(child, root)
            if name in form.get("required", ()):
                described[f".{name}"]["!required"] = True
    return described


def output_schema(schema, root=None, depth=20):
    """What a caller may count on. Types stay as they are, and a key that was always there still is."""
    root = root or schema
    forms = _forms(schema, root)
    described = {"type": " or ".join(sorted({form.get("type", "any") for form in forms}))}
    for form in forms if depth else ():  # a message holds the messages around it
        if "enum" in form:
            described["values"] = form["enum"]
        if "items" in form:
            described["[]"] = output_schema(form["items"], root, depth - 1)
        for name, child in form.get("properties", {}).items():
            described[f".{name}"] = output_schema(child, root, depth - 1)
            if name in form.get("required", ()):
                described[f".{name}"]["always"] = True
    return described


def _forms(schema, root):
    """A JSON schema's alternatives, with references followed."""
    if "$ref" in schema:
        return _forms(root["$defs"][schema["$ref"].rpartition("/")[2]], root)
    if "anyOf" not in schema:
        return [schema]
    forms = []
    for alternative in schema["anyOf"]:
        forms += _forms(alternative, root)
    return forms


def routes(memory):
    """The explorer's routes, but for the files that only its own page loads."""
    from kgmem.interfaces.web import create_app

    described = {}
    for route in create_app(memory).routes:
        if getattr(route, "methods", None) and not route.path.endswith(".js"):
            described[route.path] = sorted(route.methods)
    return described


def signals(folder):
    """The names that a weights file may use, as the refusal of any other name lists them."""
    path = folder / "unknown-signal.json"
    path.write_text('{"weights": {"?": 1}}')
    try:
        kgmem.Memory(ranking=path).close()
    except kgmem.InvalidInputError as error:
        return str(error).rpartition("; use ")[2].removesuffix(".").split(", ")
    raise AssertionError("An unknown signal was not refused.")


# The parts that need no server.
DECLARED = {
    "python": python,
    "commands": commands,
    "variables": variables,
    "mcp": mcp_tools,
    "http": http_api,
}
