"""The only code that speaks to Neo4j. Its statements are in cypher/, its schema in migrations/."""
