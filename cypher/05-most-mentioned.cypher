// The 25 entities of $namespace that are mentioned most.
MATCH (e:KgmemEntity {namespace: $namespace})
WHERE e.id IS NOT NULL
RETURN e.name AS entity, e.type AS type,
  COUNT { (e)<-[:MENTIONS]-() } AS mentions,
  COUNT { (e)<-[:ABOUT]-() } AS facts
ORDER BY mentions DESC, entity
LIMIT 25
