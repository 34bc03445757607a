// A picture of $entity: the facts about it, then the latest texts that mention it, 25 in all.
MATCH (e:KgmemEntity {namespace: $namespace})
WHERE e.id IS NOT NULL AND toLower(e.name) = toLower($entity)
MATCH path = (e)<-[:ABOUT|MENTIONS]-(item)
WITH e, item, path ORDER BY item:Fact DESC, item.at DESC LIMIT 25
RETURN path,
  [further = (item)-[:ABOUT|MENTIONS]->(other) WHERE other <> e | further][..3] AS others
