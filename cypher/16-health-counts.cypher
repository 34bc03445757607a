// What $namespace holds, and what waits for `kgmem extract`. `kgmem status --check` looks deeper.
MATCH (n:KgmemItem {namespace: $namespace})
WHERE n.id IS NOT NULL
WITH count(CASE WHEN n:Message THEN 1 END) AS messages,
  count(CASE WHEN n:Document THEN 1 END) AS documents,
  count(CASE WHEN n:Summary THEN 1 END) AS summaries,
  count(CASE WHEN n:Fact THEN 1 END) AS facts,
  count(n.retracted_at) AS retracted,
  count(CASE WHEN n:KgmemUnembedded THEN 1 END) AS without_vector,
  count(CASE WHEN n:KgmemUnread THEN 1 END) AS unread
RETURN COUNT { MATCH (s:KgmemSession {namespace: $namespace}) WHERE s.id IS NOT NULL } AS sessions,
  messages, documents, summaries, facts, retracted,
  COUNT { MATCH (e:KgmemEntity {namespace: $namespace}) WHERE e.id IS NOT NULL } AS entities,
  without_vector, unread
