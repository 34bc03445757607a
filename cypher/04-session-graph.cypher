// A picture of the first 30 turns of $session, with what they mention and the beliefs that rest on them.
MATCH (:KgmemSession {namespace: $namespace, id: $session})-[:HAS_MESSAGE]->(m)
WITH m ORDER BY m.position LIMIT 30
RETURN m AS message,
  [path = (m)<-[:NEXT]-() | path] AS previous,
  [path = (m)-[:MENTIONS]->() | path] AS mentions,
  [path = (m)<-[:SUPPORTED_BY]-() | path] AS beliefs
