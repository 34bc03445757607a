"""Memory for LangChain's agents and LangGraph's graphs: middleware, nodes and tools."""

from kgmem.interfaces.extras import needs

with needs("langgraph"):
    from kgmem.interfaces.langgraph.middleware import KgmemMiddleware
    from kgmem.interfaces.langgraph.nodes import MemoryState, context_node, store_node
    from kgmem.interfaces.langgraph.tools import memory_tools

__all__ = ["KgmemMiddleware", "MemoryState", "context_node", "memory_tools", "store_node"]
