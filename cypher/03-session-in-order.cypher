// The first 1,000 turns of $session, in order.
MATCH (:KgmemSession {namespace: $namespace, id: $session})-[:HAS_MESSAGE]->(m)
RETURN m.position AS position, m.id AS id, m.at AS at, coalesce(m.speaker, m.role) AS speaker, m.text AS text
ORDER BY position
LIMIT 1000
