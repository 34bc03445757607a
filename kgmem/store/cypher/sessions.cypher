// name: heads
CALL () {
  UNWIND $ids AS id
  MATCH (s:KgmemSession {namespace: $ns, id: id})
  RETURN s
  UNION
  UNWIND $by_source AS pair
  MATCH (s:KgmemSession {namespace: $ns, source: pair[0]})
  USING INDEX s:KgmemSession(namespace, source, id)
  WHERE s.id STARTS WITH pair[1]
  RETURN s
}
RETURN properties(s) AS session

// name: turns
// Lists and not maps, since a session can be very long.
UNWIND $ids AS id
MATCH (m:KgmemMessage {namespace: $ns, session_id: id})
WHERE m.position IS NOT NULL
WITH id, m ORDER BY m.position
RETURN id, collect([m.id, m.position, m.role, m.text, m.digest, m.source, m.pinned IS NOT NULL, m.at.epochSeconds]) AS turns

// name: tail
// All that an append needs to know, in one round trip.
{{items.lookup}},
  COLLECT {
    MATCH (n:KgmemMessage {namespace: $ns, session_id: $session_id})
    WHERE n.position >= 0
    WITH n ORDER BY n.namespace DESC, n.session_id DESC, n.position DESC LIMIT $limit
    RETURN {{reading.message_columns}}
  } AS last,
  head(COLLECT { MATCH (s:KgmemSession {namespace: $ns, id: $session_id}) RETURN s.source }) AS source,
  head(COLLECT { {{namespaces.settings}} }) AS settings

// name: arrange
// Each placement puts one message at a position, after the previous one.
UNWIND $sessions AS row
MERGE (s:KgmemSession {namespace: $ns, id: row.id})
ON CREATE SET s:Kgmem:Session, s += row.on_create, s.message_count = 0, s.complete = true
SET s += row.properties
SET s.message_count = s.message_count + row.growth
WITH s, row
UNWIND row.placements AS place
MATCH (m:KgmemItem {namespace: $ns, id: place.id})
SET m.position = place.position, m.source = place.source, m.pinned = place.pinned
WITH s, m, place
CALL (s, m) { WITH s, m WHERE NOT EXISTS { (m)<-[:HAS_MESSAGE]-() } CREATE (s)-[:HAS_MESSAGE]->(m) }
CALL (m) { MATCH (m)<-[old:NEXT]-() DELETE old }
MATCH (previous:KgmemItem {namespace: $ns, id: place.previous})
CREATE (previous)-[:NEXT]->(m)

// name: summaries
UNWIND $ids AS id
MATCH (:KgmemSession {namespace: $ns, id: id})<-[:SUMMARIZES]-(summary)
RETURN summary {.id, .text, .session_id, .at, .utc_offset} AS summary

// name: summarize
MATCH (summary:KgmemItem {namespace: $ns, id: $id}), (s:KgmemSession {namespace: $ns, id: $session_id})
MERGE (summary)-[:SUMMARIZES]->(s)

// name: delete_empty
UNWIND $ids AS id
MATCH (s:KgmemSession {namespace: $ns, id: id})
WHERE NOT EXISTS { (s)-[:HAS_MESSAGE]->() }
DETACH DELETE s
RETURN count(*) AS count
