"""Chooses the server's loopback ports."""

import secrets
import socket
import sys
import time
from collections.abc import Collection

from kgmem.server.distribution import HOST

# Clear of Neo4j's usual ports, which the user's own server may want, and of those given to clients.
CHOICES = range(20_000, 32_000)


def answers(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((HOST, port)) == 0


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        # As Neo4j does, ignore the last run's closed connections. On Windows this would share a port.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, sys.platform != "win32")
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True


def choose(last: int | None, besides: Collection[int | None] = ()) -> int:
    """The port of the last run if it is free, so that addresses stay valid; else any free one."""
    if last:
        # A server that was just killed holds its ports a moment longer.
        for _ in range(10):
            if is_free(last):
                return last
            time.sleep(0.1)
    for _ in range(100):
        port = secrets.choice(CHOICES)
        if port not in besides and is_free(port):
            return port
    raise OSError(f"no port can be opened on {HOST}")
