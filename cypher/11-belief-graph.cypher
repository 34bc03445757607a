// A picture of $subject's $predicate: each fact, what it replaced, its evidence and the sessions that hold it.
MATCH (f:KgmemItem:Fact {namespace: $namespace})
WHERE f.id IS NOT NULL AND toLower(f.subject) = toLower($subject) AND f.predicate = $predicate
WITH f ORDER BY f.asserted_at DESC LIMIT 20
RETURN [path = (f)-[:ABOUT|SUPERSEDES]->() | path] AS belief,
  COLLECT {
    MATCH path = (f)-[:SUPPORTED_BY]->()<-[:HAS_MESSAGE*0..1]-()
    RETURN path LIMIT 10
  } AS evidence
