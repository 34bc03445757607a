"""Fetches, starts and stops the local Neo4j."""

from kgmem.server.local import Address, Lease, LocalServer

__all__ = ["Address", "Lease", "LocalServer"]
