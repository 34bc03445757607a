// name: size
// The characters of the node n, in the properties that can be long.
reduce(sum = 0, text IN [n.text, n.title, n.metadata, n.tool_calls] | sum + coalesce(size(toStringOrNull(text)), 0))

// name: outline
MATCH (n:KgmemSession {namespace: $ns})
WHERE n.id IS NOT NULL
WITH n AS s, {{archive.size}} AS size ORDER BY s.recorded_at, s.id
RETURN s.id AS id, size, COLLECT {
  MATCH (s)-[:HAS_MESSAGE]->(n)
  WITH n ORDER BY n.position, n.id
  RETURN [n.id, {{archive.size}}]
} AS messages

// name: others
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id IS NOT NULL AND (n:Document OR n:Summary)
WITH n ORDER BY n.id
RETURN [n.id, {{archive.size}}] AS sized

// name: sizes
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
RETURN collect([id, {{archive.size}}]) AS sized

// name: sessions
UNWIND $ids AS id
MATCH (s:KgmemSession {namespace: $ns, id: id})
RETURN properties(s) AS session

// name: items
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
RETURN {{reading.columns}} AS item, n:KgmemUnread AS unread, n.pinned IS NOT NULL AS pinned,
  n.trusted IS NOT NULL AS trusted,
  COLLECT { MATCH (n)-[r:MENTIONS]->() RETURN [r.name, r.type] ORDER BY r.name } AS mentions

// name: predicates
MATCH (p:KgmemPredicate {namespace: $ns})
WHERE p.id IS NOT NULL
RETURN p.id AS id, p.exclusive AS exclusive ORDER BY id

// name: tombstones
MATCH (t:KgmemTombstone {namespace: $ns})
WHERE t.id IS NOT NULL
RETURN t.id AS id ORDER BY id

// name: has_items
RETURN EXISTS { MATCH (i:KgmemItem {namespace: $ns}) WHERE i.id IS NOT NULL } AS has_items
