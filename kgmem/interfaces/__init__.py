"""The command, MCP, the explorer and LangChain. They reach memory through the public client only."""
