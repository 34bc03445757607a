"""`kgmem server`: the local Neo4j."""

from typing import Annotated

from typer import Exit, Option, Typer

from kgmem.interfaces.cli.options import FAILED, Json
from kgmem.interfaces.cli.terminal import counted, details, fields, inert, print_json, progress, show, tell
from kgmem.lifecycle import rebuild as rebuilding
from kgmem.server import Address, LocalServer
from kgmem.settings import env, home_dir

app = Typer(no_args_is_help=True)


@app.callback()
def server() -> None:
    """Start, stop or look at the local Neo4j."""
    if env("NEO4J_URI"):
        tell("NEO4J_URI is set, so the other commands use that server and not the local one.", "Note")


@app.command()
def start(json: Json = False) -> None:
    """Start it, and keep it up until it is stopped."""
    address = LocalServer(home_dir()).start()
    if json:
        print_json(address)
    else:
        show("The local Neo4j is running, until `kgmem server stop`.")
        _show_address(address)


@app.command()
def stop(json: Json = False) -> None:
    """Stop it. Its data is kept."""
    stopped = LocalServer(home_dir()).stop()
    if json:
        print_json({"stopped": stopped})
    else:
        show("Stopped the local Neo4j." if stopped else "The local Neo4j was not running.")


@app.command()
def status(
    password: Annotated[bool, Option("--password", help="Print only its password.")] = False,
    json: Json = False,
) -> None:
    """Say whether it is running, and where. Starts nothing."""
    address = LocalServer(home_dir()).status()
    if json:
        print_json({"running": True, **fields(address)} if address else {"running": False})
    elif not address:
        tell("The local Neo4j is not running. It starts when needed, or with `kgmem server start`.")
    elif password:
        show(address.password)
    else:
        show("The local Neo4j is running.")
        _show_address(address)
    raise Exit(0 if address else FAILED)


@app.command()
def logs(
    lines: Annotated[int, Option("--lines", metavar="N", help="How many of the last lines.")] = 50,
    json: Json = False,
) -> None:
    """Print the end of its log."""
    text = LocalServer(home_dir()).logs(lines)
    if json:
        print_json({"lines": text.splitlines()})
    elif text:
        print(inert(text), flush=True)
    else:
        tell("The local Neo4j has no log yet.")


@app.command()
def rebuild(json: Json = False) -> None:
    """Copy its store into new files, so that forgotten text is gone from the disk too. Safe to interrupt."""
    with progress() as advance:
        copied = rebuilding.rebuild(LocalServer(home_dir()), advance)
    if json:
        print_json(copied._asdict())
    else:
        show(f"Rebuilt the local store, with its {counted(copied.nodes, 'node')}.")


def _show_address(address: Address) -> None:
    hidden = {"password": "shown by `kgmem server status --password`"}
    show(details(fields(address) | hidden | {"home": home_dir()}))
