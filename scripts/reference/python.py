"""The Python names. They are read from the source, so that annotations and comments appear as written."""

import ast
import dataclasses
import inspect
import textwrap
import typing
from collections.abc import Iterator
from typing import Any

import kgmem
from kgmem.interfaces import langchain, langgraph, mcp, openai_agents, web
from scripts.reference.markdown import code, prose, table

_WIDTH = 100
_SPECIAL_METHODS = ("__init__", "__call__")


def clients() -> Iterator[str]:
    yield "# Python"
    yield "Import these from `kgmem`. [Records](records.md) describes what they take and return."
    yield from _class(kgmem.Memory)
    yield "## AsyncMemory"
    yield _docstring(kgmem.AsyncMemory)
    yield "It has `Memory`'s arguments and methods. Await all but the constructor and `for_namespace`."
    yield from _class(kgmem.LLMExtractor)
    for module in (langchain, langgraph, openai_agents, mcp, web):
        yield f"# {module.__name__}"
        for name in module.__all__:
            yield from _described(name, getattr(module, name))


def records() -> Iterator[str]:
    yield "# Records, protocols and errors"
    yield "Import these from `kgmem`. Records are frozen and keyword-only."
    errors = []
    for name in sorted(set(kgmem.__all__) - {"Memory", "AsyncMemory", "LLMExtractor", "PREDICATES"}):
        thing = getattr(kgmem, name)
        if inspect.isclass(thing) and issubclass(thing, Exception):
            errors.append([code(name), _docstring(thing)])
        else:
            yield from _described(name, thing)
    yield "## Errors"
    yield table(["Error", "When"], errors)
    yield "## PREDICATES"
    yield "It maps each built-in predicate to whether it holds one value at a time."
    for label, exclusive in (("One value", True), ("Many values", False)):
        names = [name for name, holds_one in kgmem.PREDICATES.items() if holds_one is exclusive]
        yield f"{label}: {code(*sorted(names))}."


def _described(name: str, thing: Any) -> Iterator[str]:
    if typing.get_origin(thing):
        yield f"## {name}"
        yield code(str(thing).replace("collections.abc.", "").replace("typing.", ""))
    elif inspect.isclass(thing):
        yield from _class(thing)
    else:
        yield f"## {name}"
        yield from _function(name, thing)


def _class(cls: type) -> Iterator[str]:
    yield f"## {cls.__name__}"
    yield _docstring(cls)
    yield _fields(cls)
    for node in _parsed(cls).body:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        if node.name.startswith("_") and node.name not in _SPECIAL_METHODS:
            continue
        if node.name != "__init__" and _is_frameworks(cls, node.name):
            continue
        member = getattr(cls, node.name)
        if node.name == "__init__":
            yield from _function(cls.__name__, member)
        elif inspect.isroutine(member):
            yield f"### {node.name}".replace("__call__", "Calling it")
            yield from _function(node.name, member)
        else:
            yield f"`{node.name}` is a property. {prose(ast.get_docstring(node))}".strip()


def _is_frameworks(cls: type, method: str) -> bool:
    """Whether it overrides a hook that a framework calls."""
    return any(method in vars(base) for base in cls.__mro__ if not base.__module__.startswith("kgmem"))


def _function(name: str, function: Any) -> Iterator[str]:
    node = _parsed(function)
    arguments = ast.unparse(node.args).removeprefix("self").removeprefix(", ")
    returns = ""
    if node.returns and node.name != "__init__":
        returns = f" -> {ast.unparse(node.returns)}"
    signature = f"{name}({arguments}){returns}"
    if len(signature) > _WIDTH:
        lines = "".join(f"    {argument},\n" for argument in _split(arguments))
        signature = f"{name}(\n{lines}){returns}"
    yield f"```text\n{signature}\n```"
    yield prose(ast.get_docstring(node))
    if node.args.kwarg and "Unpack[" in ast.unparse(node.args.kwarg):
        [options] = typing.get_args(typing.get_type_hints(function)[node.args.kwarg.arg])
        yield f"`**{node.args.kwarg.arg}` takes {code(*options.__annotations__)}."


def _split(arguments: str) -> Iterator[str]:
    """At the commas that are outside brackets."""
    argument = ""
    for piece in arguments.split(", "):
        argument += piece
        if sum(map(argument.count, "([{")) == sum(map(argument.count, ")]}")):
            yield argument
            argument = ""
        else:
            argument += ", "


def _fields(cls: type) -> str:
    """A field's meaning is the comment at the end of its line."""
    rows = {}
    for owner in reversed(cls.__mro__):
        if not owner.__module__.startswith("kgmem"):
            continue
        lines = inspect.getsource(owner).splitlines()
        for node in _parsed(owner).body:
            if isinstance(node, ast.AnnAssign) and not node.target.id.startswith("_"):
                name = node.target.id
                comment = lines[node.end_lineno - 1].partition("  # ")[2]
                rows[name] = [code(name), code(ast.unparse(node.annotation)), _default(cls, node), comment]
    return table(["Field", "Type", "Default", "Note"], rows.values())


def _default(cls: type, node: ast.AnnAssign) -> str:
    if node.value is None:
        return ""
    if not dataclasses.is_dataclass(cls):
        return code(ast.unparse(node.value))
    field = cls.__dataclass_fields__[node.target.id]
    if field.default_factory is not dataclasses.MISSING or callable(field.default):
        return "empty"
    if field.default is dataclasses.MISSING:
        return ""
    return code(repr(field.default))


def _docstring(thing: Any) -> str:
    """Its own: `__doc__` would give the one that `dataclass` makes up."""
    return prose(ast.get_docstring(_parsed(thing)))


def _parsed(thing: Any) -> Any:
    return ast.parse(textwrap.dedent(inspect.getsource(thing))).body[0]
