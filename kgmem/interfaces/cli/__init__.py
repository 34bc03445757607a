"""The `kgmem` command."""

import io
import logging
import sys


def main() -> None:
    # A terminal that cannot show a character is no reason to fail.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    # The driver logs each failure that kgmem then retries, or reports in its own words.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    try:
        from kgmem.interfaces.cli.app import app
    except KeyboardInterrupt:
        sys.exit(130)
    app(prog_name="kgmem")
