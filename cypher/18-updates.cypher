// Later values beside the earlier ones that they seem to update. A link is a guess, and both facts still hold.
MATCH (later:KgmemFact {namespace: $namespace})-[:UPDATES]->(earlier)
WHERE later.timeline IS NOT NULL
RETURN later.subject AS speaker, later.text AS later, earlier.text AS earlier, later.valid_from AS said
ORDER BY said DESC
