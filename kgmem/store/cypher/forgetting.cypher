// name: entity
UNWIND $ids AS id
MATCH (e:KgmemEntity {namespace: $ns, id: id})
RETURN e.id AS id, COLLECT { MATCH (e)<-[r]-() RETURN DISTINCT r.name } AS spellings,
  [(e)<-[:MENTIONS]-(n) | n.id] AS items, [(e)<-[:ABOUT]-(f) | f.id] AS facts

// name: untitle
UNWIND $ids AS id
MATCH (s:KgmemSession {namespace: $ns, id: id})
SET s.title = null, s.name = s.id

// name: items_before
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id IS NOT NULL AND (n:Message OR n:Document) AND n.at < $before
WITH n.id AS id ORDER BY n.session_id, n.position
RETURN collect(id) AS ids

// name: facts_before
// A fact with sources goes with them. One with none goes if it was both true and recorded only before the time.
MATCH (f:KgmemFact {namespace: $ns})
WHERE f.timeline IS NOT NULL AND f.sources = [] AND (f.valid_to <= $before OR f.asserted_at < $before)
RETURN f.id AS id

// name: withdrawn_facts
// Facts that an import withdrew still hold words of messages that are gone.
MATCH (e:KgmemEvent {namespace: $ns})
WHERE e.id IS NOT NULL AND e.withdrawn AND (e.session_id = $session_id OR e.said_at < $before)
WITH e.fact_id AS id
MATCH (f:KgmemItem {namespace: $ns, id: id})
WHERE f.sources = []
RETURN DISTINCT f.id AS id

// name: doomed
// One row of lists, and times as Unix microseconds: records, maps and datetimes are each slow to decode.
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id}) WHERE NOT n:Summary
OPTIONAL MATCH (previous)-[:NEXT]->(n)
WITH id, n, n.at AS at, previous
RETURN collect([
  id, n.text, n.title, n.role, n.speaker, n.session_id, at.epochMillis * 1000 + at.microsecond % 1000, n.source,
  previous.id, n:Message
]) AS rows

// name: add_tombstones
// The namespace's lock is held, so MERGE's own lock on each id would only cost time.
UNWIND $ids AS id
OPTIONAL MATCH (held:KgmemTombstone {namespace: $ns, id: id})
WITH id WHERE held IS NULL
CREATE (:Kgmem:KgmemTombstone {namespace: $ns, id: id})

// name: repair
// Joins each message that lost its successor to the next one left. Positions keep their gaps.
CALL () {
  UNWIND $losses AS loss
  MATCH (s:KgmemSession {namespace: $ns, id: loss[0]})
  SET s.message_count = s.message_count - loss[1]
}
UNWIND $ids AS id
MATCH (m:KgmemItem {namespace: $ns, id: id})
CALL (m) {
  WITH m, m.session_id AS session_id, m.position AS position
  MATCH (n:KgmemMessage {namespace: $ns, session_id: session_id})
  WHERE n.position > position
  WITH m, n ORDER BY n.namespace, n.session_id, n.position LIMIT 1
  CREATE (m)-[:NEXT]->(n)
}

// name: supported
// All that rests on these items, themselves included: on how many supports in all, and on how many of these.
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
UNWIND [{label: [label IN labels(n) WHERE label IN ['Message', 'Document', 'Fact', 'Summary']][0], id: id, supports: 1}]
  + [(n)-[:MENTIONS|ABOUT]->(e) | {label: 'Entity', id: e.id, supports: COUNT { (e)<--() }}]
  + [(n)<-[:HAS_MESSAGE]-(s) | {label: 'Session', id: s.id, supports: s.message_count}]
  + [(n)<-[:HAS_MESSAGE]-()<-[:SUMMARIZES]-(s) | {label: 'Summary', id: s.id, supports: 1}]
  + [(n)-[:SUPPORTED_BY]->()<-[:HAS_MESSAGE]-()<-[:SUMMARIZES]-(s) | {label: 'Summary', id: s.id, supports: 1}] AS node
RETURN node.label AS label, node.id AS id, node.supports AS supports, count(*) AS count

// name: remains
// Items come first, and with them whatever makes them findable; the tombstones last.
CALL () {
  MATCH (n:KgmemItem {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:KgmemEvent {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:KgmemEntity {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:KgmemSession {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:KgmemPredicate {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n
  UNION ALL
  MATCH (n:KgmemTombstone {namespace: $ns}) WHERE n.id IS NOT NULL RETURN n
}
WITH n LIMIT $limit
RETURN [elementId(n), {{archive.size}}] AS sized

// name: delete_remains
// The id of a node that another client has deleted may since have gone to another namespace's.
UNWIND $ids AS id
MATCH (n)
WHERE elementId(n) = id AND n:Kgmem AND n.namespace = $ns
CALL (n) { MATCH (n)-[:HAS_CHUNK]->(chunk) DETACH DELETE chunk }
DETACH DELETE n
