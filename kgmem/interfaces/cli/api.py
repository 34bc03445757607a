"""`kgmem api`: the HTTP service and its keys."""

from typing import Annotated

from typer import Argument, Option, Typer

from kgmem import InvalidInputError
from kgmem.interfaces.cli.options import ExtractorName, Json, Llm
from kgmem.interfaces.cli.terminal import fields, line, print_json, show, table, tell
from kgmem.service.client import ServiceMemory
from kgmem.service.keys import ApiKey, Permission, as_scope

app = Typer(no_args_is_help=True, help="Offer kgmem over HTTP.")
keys = Typer(no_args_is_help=True, help="Make, list and revoke the API's keys.")
app.add_typer(keys, name="key")


@app.command()
def serve(
    host: Annotated[str, Option("--host", metavar="HOST", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes that serve requests.")] = 1,
    rate: Annotated[int, Option(min=1, metavar="N", help="Requests a second for a key, in a worker.")] = 100,
    extractor: ExtractorName = "rules",
    llm: Llm = None,
) -> None:
    """Serve the HTTP API, MCP and metrics, until interrupted."""
    from kgmem.interfaces.api.serving import Options, run

    run(Options(rate=rate, extractor=extractor, llm=llm), host=host, port=port, workers=workers)


@keys.command()
def create(
    namespace: Annotated[
        str,
        Option("--namespace", "-n", metavar="NAME", help="One, a pattern such as `acme/*`, or `*` for all."),
    ],
    read_only: Annotated[bool, Option("--read-only", help="It stores nothing, and calls no LLM.")] = False,
    allow_erase: Annotated[
        bool, Option("--allow-erase", help="It may also forget, and rewrite stored text.")
    ] = False,
    name: Annotated[str | None, Option(metavar="TEXT", help="Whose it is, for the list and the log.")] = None,
    json: Json = False,
) -> None:
    """Make a key. It is shown only this once."""
    if read_only and allow_erase:
        raise InvalidInputError("A read-only key cannot erase; give --read-only or --allow-erase, not both.")
    permission: Permission = "write"
    if read_only:
        permission = "read"
    if allow_erase:
        permission = "erase"
    scope = as_scope(namespace)
    with ServiceMemory() as memory:
        secret, key = memory.keys.create(scope, permission, name)
    if json:
        print_json({"key": secret} | _shown(key))
    else:
        show(secret)
        tell(f"The key {key.id} may {permission} in {scope}. Keep it now: only its hash is stored.")


@keys.command("list")
def list_keys(json: Json = False) -> None:
    """List the keys, revoked ones too."""
    with ServiceMemory() as memory:
        found = memory.keys.all()
    if json:
        print_json({"keys": list(map(_shown, found))})
    elif found:
        rows = table("Id", "Namespace", "May", "Name", "Made", "Revoked")
        for key in found:
            made, revoked = key.created_at[:10], (key.revoked_at or "")[:10]
            rows.add_row(*map(line, (key.id, key.scope, key.permission, key.name or "", made, revoked)))
        show(rows)
    else:
        tell("There are no keys; `kgmem api key create` makes one.")


@keys.command()
def revoke(id: Annotated[str, Argument(help="The key's id, or the key itself.")], json: Json = False) -> None:
    """Revoke a key for good. Every worker refuses its next request."""
    with ServiceMemory() as memory:
        key = memory.keys.revoke(id)
    if json:
        print_json(_shown(key))
    else:
        show(f"Revoked the key {key.id}.")


def _shown(key: ApiKey) -> dict[str, object]:
    shown = fields(key)
    del shown["hash"]
    shown["namespace"] = shown.pop("scope")
    return shown
