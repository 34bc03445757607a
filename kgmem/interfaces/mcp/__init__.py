"""kgmem as a Model Context Protocol server."""

from kgmem.interfaces.extras import needs

with needs("mcp"):
    from mcp.server import MCPServer  # noqa: F401  fails on the SDK's first major version too

from kgmem.interfaces.mcp.server import create_server

__all__ = ["create_server"]
