"""kgmem over HTTP: `kgmem api serve`. The routes are the contract, and these modules are not public."""

from kgmem.interfaces.extras import needs

with needs("api"):
    import fastapi  # noqa: F401
    import prometheus_client  # noqa: F401
    import uvicorn  # noqa: F401
    from mcp.server import MCPServer  # noqa: F401
