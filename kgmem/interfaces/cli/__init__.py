"""The `kgmem` command."""

import gc
import io
import logging
import sys


def main() -> None:
    # A coding agent waits for this on every prompt, so it goes round the import of the other commands.
    if sys.argv[1:3] == ["agent", "hook"] and not {"--help", "-h"} & set(sys.argv):
        from kgmem.interfaces.agent import hook

        hook.main(sys.argv[3:])
    # A terminal that cannot show a character is no reason to fail.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # The driver logs each failure that kgmem then retries, or reports in its own words.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    # Imports make many objects and no garbage, and searching them for it, now and at exit, is slow.
    gc.disable()
    try:
        from kgmem.interfaces.cli.app import app
    except KeyboardInterrupt:
        sys.exit(130)
    gc.freeze()
    gc.enable()
    # On Windows Typer expands `*`, `~` and `$X` as a shell would: right for paths, but it changes a question.
    takes_paths = sys.argv[1:2] in (["ingest"], ["export"], ["restore"])
    app(prog_name="kgmem", windows_expand_args=takes_paths)
