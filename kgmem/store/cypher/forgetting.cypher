// name: entity
UNWIND $ids AS id
MATCH (e:KgmemEntity {namespace: $ns, id: id})
RETURN e.id AS id, COLLECT { MATCH (e)<-[r]-() RETURN DISTINCT r.name } AS spellings,
  [(e)<-[:MENTIONS]-(n) | n.id] AS items, [(e)<-[:ABOUT]-(f) | f.id] AS facts

// name: containing
CALL () {
  MATCH (n:KgmemItem {namespace: $ns})
  WHERE n.id IS NOT NULL AND NOT n:Summary
  RETURN n.id AS id, CASE WHEN n:Fact THEN 'fact' ELSE 'item' END AS kind,
    coalesce(n.title, '') + ' ' + n.text + ' ' + coalesce(n.tool_calls, '') AS text
  UNION ALL
  MATCH (s:KgmemSession {namespace: $ns})
  WHERE s.id IS NOT NULL
  RETURN s.id AS id, 'title' AS kind, s.title AS text
}
WITH id, kind, text WHERE any(spelling IN $spellings WHERE toLower(text) CONTAINS toLower(spelling))
RETURN id, kind, text

// name: untitle
UNWIND $ids AS id
MATCH (s:KgmemSession {namespace: $ns, id: id})
REMOVE s.title

// name: items_before
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id IS NOT NULL AND (n:Message OR n:Document) AND n.at < $before
RETURN n.id AS id ORDER BY n.session_id, n.position

// name: facts_before
// A fact with sources goes with them. One with none goes if it was both true and recorded only before the time.
MATCH (f:KgmemFact {namespace: $ns})
WHERE f.timeline IS NOT NULL AND f.sources = [] AND (f.valid_to <= $before OR f.asserted_at < $before)
RETURN f.id AS id

// name: withdrawn_facts
// Facts that an import withdrew still hold words of messages that are gone.
MATCH (e:KgmemEvent {namespace: $ns})
WHERE e.id IS NOT NULL AND e.withdrawn AND (e.session_id = $session_id OR e.said_at < $before)
MATCH (f:KgmemItem {namespace: $ns, id: e.fact_id})
WHERE f.sources = []
RETURN DISTINCT f.id AS id

// name: items
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
WITH {{reading.columns}} AS item, head([(previous)-[:NEXT]->(n) | previous.id]) AS previous
RETURN item {.*, previous: previous} AS item

// name: bury
UNWIND $ids AS id
MERGE (t:KgmemTombstone {namespace: $ns, id: id})
SET t:Kgmem

// name: repair
// Joins each message that lost its successor to the next one left. Positions keep their gaps.
CALL () {
  UNWIND $losses AS loss
  MATCH (s:KgmemSession {namespace: $ns, id: loss.id})
  SET s.message_count = s.message_count - loss.count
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
UNWIND [{label: [label IN labels(n) WHERE label IN ['Message', 'Document', 'Fact']][0], id: id, supports: 1}]
  + [(n)-[:MENTIONS|ABOUT]->(e) | {label: 'Entity', id: e.id, supports: COUNT { (e)<--() }}]
  + [(n)<-[:HAS_MESSAGE]-(s) | {label: 'Session', id: s.id, supports: s.message_count}]
  + [(n)<-[:HAS_MESSAGE]-()<-[:SUMMARIZES]-(s) | {label: 'Summary', id: s.id, supports: 1}]
  + [(n)-[:SUPPORTED_BY]->()<-[:HAS_MESSAGE]-()<-[:SUMMARIZES]-(s) | {label: 'Summary', id: s.id, supports: 1}]
  + COLLECT {
    MATCH (n)<-[:STATED_IN]-(e)
    MATCH (f:KgmemItem {namespace: $ns, id: e.fact_id})
    RETURN {label: 'Fact', id: f.id, supports: f.assertions}
  } AS node
RETURN node.label AS label, node.id AS id, node.supports AS supports, count(*) AS count

// name: wipe
WHERE n.id IS NOT NULL
WITH n LIMIT $limit
CALL (n) { MATCH (n)-[:HAS_CHUNK]->(chunk) DETACH DELETE chunk }
WITH n, coalesce([label IN labels(n) WHERE NOT label STARTS WITH 'Kgmem'][0], '') AS label
DETACH DELETE n
RETURN label, count(*) AS count

// name: wipe_KgmemItem
MATCH (n:KgmemItem {namespace: $ns})
{{forgetting.wipe}}

// name: wipe_KgmemEvent
MATCH (n:KgmemEvent {namespace: $ns})
{{forgetting.wipe}}

// name: wipe_KgmemEntity
MATCH (n:KgmemEntity {namespace: $ns})
{{forgetting.wipe}}

// name: wipe_KgmemSession
MATCH (n:KgmemSession {namespace: $ns})
{{forgetting.wipe}}

// name: wipe_KgmemPredicate
MATCH (n:KgmemPredicate {namespace: $ns})
{{forgetting.wipe}}

// name: wipe_KgmemTombstone
MATCH (n:KgmemTombstone {namespace: $ns})
{{forgetting.wipe}}

// name: wipe_namespace
MATCH (n:KgmemNamespace {namespace: $ns})
DELETE n
