// name: counts
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id IS NOT NULL
WITH count(CASE WHEN n:Message THEN 1 END) AS Message, count(CASE WHEN n:Document THEN 1 END) AS Document,
  count(CASE WHEN n:Summary THEN 1 END) AS Summary, count(CASE WHEN n:Fact THEN 1 END) AS Fact
RETURN Message, Document, Summary, Fact,
  COUNT { MATCH (s:KgmemSession {namespace: $ns}) WHERE s.id IS NOT NULL } AS Session,
  COUNT { MATCH (e:KgmemEntity {namespace: $ns}) WHERE e.id IS NOT NULL } AS Entity

// name: count_items
RETURN COUNT { MATCH (n:KgmemItem {namespace: $ns}) WHERE n.id IS NOT NULL } AS count

// name: pending
RETURN COUNT { MATCH (:KgmemUnembedded {namespace: $ns}) } AS embedding,
  COUNT { MATCH (m:KgmemUnread {namespace: $ns}) WHERE m.session_id IS NOT NULL } AS extraction,
  COUNT { MATCH (:KgmemUnlinked {namespace: $ns}) } AS links,
  COUNT { MATCH (s:KgmemSession {namespace: $ns}) WHERE s.id IS NOT NULL AND NOT s.complete } AS incomplete_sessions,
  COUNT { MATCH (n:KgmemNamespace {namespace: $ns}) WHERE n.unfinished = 'restore' } AS restore,
  COUNT { MATCH (n:KgmemNamespace {namespace: $ns}) WHERE n.unfinished = 'forget' } AS forget

// The statements below each give the ids that break one invariant.

// name: broken_chains
MATCH (s:KgmemSession {namespace: $ns})
WHERE s.id IS NOT NULL
WITH s, COLLECT { MATCH (s)-[:HAS_MESSAGE]->(m) RETURN m ORDER BY m.position } AS messages
WHERE size(messages) = 0 OR size(messages) <> s.message_count OR any(
  i IN range(0, size(messages) - 1) WHERE any(
    m IN [messages[i]] WHERE m.session_id <> s.id OR m.position IS NULL OR m.position = messages[i + 1].position
      OR [(m)-[:NEXT]->(next) | next] <> messages[i + 1..i + 2] OR COUNT { (m)<-[:NEXT]-() } <> sign(i)
  )
)
RETURN s.id AS id

// name: crossing_edges
MATCH (n:Kgmem {namespace: $ns})--(other:Kgmem)
WHERE other.namespace <> $ns
RETURN DISTINCT n.id AS id

// name: missing_vectors
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id IS NOT NULL AND NOT n:KgmemUnembedded AND any(
  p IN [n] + [(n)-[:HAS_CHUNK]->(chunk) | chunk]
  WHERE p:KgmemPassage AND coalesce(size(p.vector_{{generation}}), 0) <> $dimensions
)
RETURN n.id AS id

// name: orphans
MATCH (n:Kgmem {namespace: $ns})
WHERE (n:Message AND COUNT { (n)<-[:HAS_MESSAGE]-() } <> 1)
  OR (n:Chunk AND COUNT { (n)<-[:HAS_CHUNK]-() } <> 1)
  OR (n:Summary AND COUNT { (n)-[:SUMMARIZES]->() } <> 1)
  OR (n:Entity AND NOT EXISTS { (n)<-[:MENTIONS|ABOUT]-() })
  OR (n:Fact AND (
    COUNT { (n)-[:ABOUT {role: 'subject'}]->() } <> 1
    OR (n.predicate <> 'statement' AND COUNT { (n)-[:ABOUT]->() } <> 2)
    OR COUNT { (n)-[:SUPPORTED_BY]->() } <> size(n.sources)
  ))
  OR (n:KgmemEvent AND n.source IS NOT NULL AND NOT n.withdrawn AND NOT EXISTS { (n)-[:STATED_IN]->() })
RETURN n.id AS id
