// name: sessions
MATCH (m:KgmemUnread {namespace: $ns})
WHERE m.session_id IS NOT NULL
WITH m.session_id AS id, count(*) AS count, min(coalesce(m.at, m.recorded_at)) AS since
RETURN id, count ORDER BY since, id

// name: unread
MATCH (n:KgmemUnread {namespace: $ns, session_id: $session_id})
WITH n ORDER BY n.position LIMIT $limit
RETURN {{reading.message_columns}} AS message

// name: count_unread
MATCH (n:KgmemUnread {namespace: $ns, session_id: $session_id})
RETURN count(n) AS count

// name: mark_read
UNWIND $messages AS message
MATCH (m:KgmemItem {namespace: $ns, id: message.id})
WHERE m:KgmemUnread AND m.digest = message.digest
REMOVE m:KgmemUnread
RETURN m.id AS id

// name: mark_unread
UNWIND $ids AS id
MATCH (m:KgmemItem {namespace: $ns, id: id})
WHERE m:Message AND (m:KgmemPassage OR EXISTS { (m)-[:HAS_CHUNK]->() })
SET m:KgmemUnread

// name: unembedded
MATCH (n:KgmemUnembedded {namespace: $ns})
RETURN n.id AS id

// name: passages
// The passages of some items that have no vector of this generation.
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
UNWIND [n] + [(n)-[:HAS_CHUNK]->(chunk) | chunk] AS p
WITH n, p WHERE p:KgmemPassage AND p.vector_{{generation}} IS NULL
RETURN n.id AS item_id, p.id AS id, p.text AS text, p.title AS title

// name: encode
// A passage whose text changed since it was read is left alone.
UNWIND $rows AS row
MATCH (n:KgmemItem {namespace: $ns, id: row.item_id})
UNWIND [n] + [(n)-[:HAS_CHUNK]->(chunk) WHERE chunk.id = row.id | chunk] AS p
WITH p, row.encoding AS encoding, row
WHERE p:KgmemPassage AND p.id = row.id AND p.text = row.text AND coalesce(p.title, '') = coalesce(row.title, '')
{{items.encode}}

// name: mark_embedded
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
WITH n, any(p IN [n] + [(n)-[:HAS_CHUNK]->(chunk) | chunk] WHERE p:KgmemPassage AND p.vector_{{generation}} IS NULL) AS lacking
FOREACH (_ IN CASE WHEN lacking THEN [1] ELSE [] END | SET n:KgmemUnembedded)
WITH n WHERE NOT lacking
REMOVE n:KgmemUnembedded
RETURN n.id AS id

// name: drop_vectors
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
UNWIND [n] + [(n)-[:HAS_CHUNK]->(chunk) | chunk] AS p
REMOVE p.vector_{{generation}}, p.sketch_{{generation}}
