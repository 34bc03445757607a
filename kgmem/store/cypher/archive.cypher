// name: sessions
MATCH (s:KgmemSession {namespace: $ns})
WHERE s.id IS NOT NULL
RETURN properties(s) AS session ORDER BY s.recorded_at, s.id

// name: columns
{{reading.columns}} AS item, n:KgmemUnread AS unread, n.pinned IS NOT NULL AS pinned,
  COLLECT { MATCH (n)-[r:MENTIONS]->() RETURN r {.name, .type} ORDER BY r.name } AS mentions

// name: messages
MATCH (n:KgmemMessage {namespace: $ns, session_id: $session_id})
WHERE n.position > $position
WITH n ORDER BY n.namespace, n.session_id, n.position LIMIT $limit
RETURN {{archive.columns}}

// name: other_ids
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id IS NOT NULL AND (n:Document OR n:Summary)
RETURN n.id AS id ORDER BY id

// name: items
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
RETURN {{archive.columns}}

// name: predicates
MATCH (p:KgmemPredicate {namespace: $ns})
WHERE p.id IS NOT NULL
RETURN p.id AS id, p.exclusive AS exclusive ORDER BY id

// name: tombstones
MATCH (t:KgmemTombstone {namespace: $ns})
WHERE t.id IS NOT NULL
RETURN t.id AS id ORDER BY id

// name: state
OPTIONAL MATCH (n:KgmemNamespace {namespace: $ns})
RETURN n.restoring AS restoring, n.restored AS restored,
  EXISTS { MATCH (i:KgmemItem {namespace: $ns}) WHERE i.id IS NOT NULL } AS has_items
