"""The guard on the surface fails for a change that breaks programs, and passes for one that does not."""

from dataclasses import field, make_dataclass
from typing import Annotated, Literal, Protocol, TypedDict, Unpack

import pytest
import typer
from pydantic import Field, create_model

from kgmem import KgmemError, NotFoundError
from tests.support import surface
from tests.support.compatibility import breaks
from tests.support.replies import keys


def check(old, new, expected):
    found = "\n".join(breaks(old, new))
    assert expected in found if expected else not found


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        (lambda a, b=1, *, c=2: None, None),
        (lambda a, b=1, d=0, *, c=2, e=0: None, None),
        (lambda a=0, b=1, c=2: None, None),
        (lambda a, b=1, *, c=2, d: None, "d is new, and required"),
        (lambda a, d=0, b=1, *, c=2: None, "b/position was 1, and is 2"),
        (lambda a, *, b=1, c=2: None, "b/position is gone"),
        (lambda a, /, b=1, *, c=2: None, "a is gone"),
        (lambda a, b=5, *, c=2: None, "b/default was '1', and is '5'"),
        (lambda a, b=True, *, c=2: None, "b/default was '1', and is 'True'"),
        (lambda a, b=1, *, c: None, "c/default is gone"),
        (lambda a, b=1, *, renamed=2: None, "c is gone"),
    ],
)
def test_signatures(changed, expected):
    check(surface.describe(lambda a, b=1, *, c=2: None), surface.describe(changed), expected)


def test_options_that_are_handed_on():
    def taking(*names):
        options = TypedDict("options", dict.fromkeys(names, int), total=False)

        def answer(**given: Unpack[options]): ...

        return surface.describe(answer)

    check(taking("limit"), taking("limit", "scope"), None)
    check(taking("limit", "scope"), taking("limit"), "scope is gone")


def test_records():
    def record(*fields):
        return surface.describe(make_dataclass("Record", [("id", str), *fields], kw_only=True))

    def tags(factory):
        return ("tags", object, field(default_factory=factory))

    check(record(), record(tags(list)), None)
    check(record(), record(("kind", str)), "kind is new, and required")
    check(record(tags(list)), record(), "tags is gone")
    check(record(tags(list)), record(tags(dict)), "tags/default was '[]'")


def test_exceptions():
    old = surface.describe(NotFoundError)
    check(old, surface.describe(type("Narrower", (NotFoundError,), {})), None)
    check(old, surface.describe(type("Outside", (Exception,), {})), f"no longer has {KgmemError.__name__!r}")


def test_a_protocol_may_not_ask_more_of_those_who_implement_it():
    class Old(Protocol):
        def embed(self, text): ...

    class WithMethod(Protocol):
        def embed(self, text): ...
        def close(self): ...

    class WithParameter(Protocol):
        def embed(self, text, fast=False): ...

    check(surface.describe(Old), surface.describe(WithMethod), "close is new, and required")
    check(surface.describe(Old), surface.describe(WithParameter), "embed/called with")


def test_commands():
    def command(hint=Literal["all", "session"], default="all", flags=("--scope", "-s")):
        app = typer.Typer(add_completion=False)

        @app.command()
        def recall(scope: Annotated[hint, typer.Option(*flags)] = default): ...

        return surface.commands(app)

    check(command(), command(Literal["all", "session", "facts"], flags=("-s", "--scope", "--in")), None)
    check(command(), command(Literal["all"]), "!choices is stricter")
    check(command(), command(default="session"), "--scope/default")
    check(command(), command(default=...), "!required is stricter")
    check(command(), command(flags=["--scope"]), "-s is gone")


def test_tool_schemas():
    def schema(**fields):
        return create_model("Tool", **fields).model_json_schema()

    def takes(**fields):
        return surface.input_schema(schema(**fields))

    def gives(**fields):
        return surface.output_schema(schema(**fields))

    check(takes(id=str), takes(id=(str | None, Field(None, description="New.")), k=(int, 4)), None)
    check(takes(id=str), takes(id=str, k=int), ".k is new, and required")
    check(takes(id=str), takes(id=int), "no longer has 'string'")
    check(takes(k=(int, Field(le=50))), takes(k=(int, Field(le=20))), "!most is stricter")
    check(gives(id=str), gives(id=str, k=int), None)
    check(gives(id=str), gives(id=str | None), ".id/type")
    check(gives(id=str), gives(id=(str, "")), ".id/always is gone")


@pytest.mark.parametrize(
    ("changed", "expected"),
    [
        ({"hits": [{"id": "b", "at": "2024", "kind": "new", "shares": {"other": 1}}], "more": 1}, None),
        ({"hits": [{"at": None, "shares": {}}]}, ".hits[].id is gone"),
        ({"hits": [{"id": "a", "shares": {}}]}, ".hits[].at is gone"),
        ({"hits": [{"id": 1, "at": None, "shares": {}}]}, "was 'string', and is 'number'"),
    ],
)
def test_json_keys(changed, expected):
    check(keys({"hits": [{"id": "a", "at": None, "shares": {"vector": 1}}]}), keys(changed), expected)
