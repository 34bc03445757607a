"""`kgmem mcp` and `kgmem ui`."""

import signal
from typing import Annotated

from typer import Option

from kgmem import AsyncMemory, InvalidInputError, Memory
from kgmem.interfaces.cli.options import ExtractorName, Llm, Namespace, Shared


def mcp(
    namespace: Namespace = "default",
    shared: Shared = None,
    allow_forget: Annotated[bool, Option("--allow-forget", help="Offer the forget tool too.")] = False,
    extractor: ExtractorName = "rules",
    llm: Llm = None,
) -> None:
    """Serve a namespace to an MCP client, over stdio."""
    from kgmem.interfaces.mcp import create_server

    if llm and extractor != "llm":
        raise InvalidInputError("mcp uses --llm only to find facts; add --extractor llm.")
    memory = AsyncMemory(namespace, shared=shared or (), extractor=extractor, llm=llm)
    # The SDK reads its input in a thread, which a KeyboardInterrupt would wait for until the next line.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    create_server(memory, allow_forget=allow_forget).run("stdio")


def ui(
    namespace: Namespace = "default",
    shared: Shared = None,
    llm: Llm = None,
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 0,
    browser: Annotated[bool, Option(help="Open the link in your browser.")] = True,
    edit: Annotated[bool, Option(help="Offer to add, correct, end, merge and edit.")] = True,
    forget: Annotated[bool, Option(help="Offer to erase.")] = True,
) -> None:
    """Explore what is remembered, and why, in your browser."""
    from kgmem.interfaces.web import serve

    with Memory(namespace, shared=shared or (), llm=llm) as memory:
        serve(memory, port=port, open_browser=browser, allow_edit=edit, allow_forget=forget)
