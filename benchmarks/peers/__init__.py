"""kgmem beside mem0, neo4j-graphrag and neo4j-agent-memory. docs/peers.md states each set-up."""
