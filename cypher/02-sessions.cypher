// The 100 latest sessions of $namespace.
MATCH (s:KgmemSession {namespace: $namespace})
WHERE s.id IS NOT NULL
RETURN s.id AS session, s.title AS title, s.at AS at, s.message_count AS messages
ORDER BY coalesce(s.at, s.recorded_at) DESC
LIMIT 100
