// A picture of the shortest ways from $entity to $other, through facts, mentions and adjacent turns.
MATCH (a:KgmemEntity {namespace: $namespace})
WHERE a.id IS NOT NULL AND toLower(a.name) = toLower($entity)
MATCH (b:KgmemEntity {namespace: $namespace})
WHERE b.id IS NOT NULL AND toLower(b.name) = toLower($other)
WITH a, b WHERE a <> b
MATCH path = allShortestPaths((a)-[:ABOUT|MENTIONS|SUPPORTED_BY|NEXT*..8]-(b))
RETURN path
LIMIT 3
