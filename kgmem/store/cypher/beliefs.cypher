// name: event_columns
e {.*, position: head([(e)-[:STATED_IN]->(source) | source.position])}

// name: events_under
UNWIND $prefixes AS prefix
MATCH (e:KgmemEvent {namespace: $ns})
WHERE e.key STARTS WITH prefix
RETURN {{beliefs.event_columns}} AS event

// name: events_from
UNWIND $ids AS id
MATCH (:KgmemItem {namespace: $ns, id: id})<-[:STATED_IN]-(e)
RETURN {{beliefs.event_columns}} AS event

// name: events
UNWIND $wanted AS wanted
OPTIONAL MATCH (e:KgmemEvent {namespace: $ns, id: wanted.id})
RETURN wanted.id AS id, {{beliefs.event_columns}} AS event,
  EXISTS { (:KgmemTombstone {namespace: $ns, id: wanted.tombstone}) } AS forgotten

// name: write_events
UNWIND $events AS event
MERGE (e:KgmemEvent {namespace: $ns, id: event.id})
SET e += event, e:Kgmem
WITH e, event
// What is kept of a forgotten message has no source any more.
CALL (e) { MATCH (e)-[old:STATED_IN]->() WHERE e.source IS NULL DELETE old }
MATCH (source:KgmemItem {namespace: $ns, id: event.source})
WHERE NOT EXISTS { (e)-[:STATED_IN]->() }
CREATE (e)-[:STATED_IN]->(source)
RETURN event.id AS id, coalesce(source.position, 0) AS position

// name: delete_events
UNWIND $ids AS id
MATCH (e:KgmemEvent {namespace: $ns, id: id})
DETACH DELETE e

// name: from_undated
// For each session, its messages from the last back to the first of these.
UNWIND $ids AS id
MATCH (m:KgmemItem {namespace: $ns, id: id})
WITH m.session_id AS session_id, min(m.position) AS first
RETURN COLLECT {
  MATCH (later:KgmemMessage {namespace: $ns, session_id: session_id})
  WHERE later.position >= first
  RETURN {id: later.id, time: coalesce(later.at, later.recorded_at)} ORDER BY later.position DESC
} AS later

// name: predicates
UNWIND $ids AS id
MATCH (p:KgmemPredicate {namespace: $ns, id: id})
RETURN id, p.exclusive AS exclusive

// name: write_predicates
UNWIND $predicates AS predicate
MERGE (p:KgmemPredicate {namespace: $ns, id: predicate.id})
SET p:Kgmem, p.exclusive = predicate.exclusive

// name: timelines
RETURN COLLECT { {{beliefs.events_under}} } AS events, COLLECT {
  UNWIND $prefixes AS prefix
  MATCH (n:KgmemFact {namespace: $ns})
  WHERE n.timeline STARTS WITH prefix
  RETURN n {.timeline, .key, .assertions, .state, .latest, .place, fact: {{reading.columns}}}
} AS entries

// name: timeline
MATCH (n:KgmemItem {namespace: $ns, id: $id})
RETURN n.timeline AS timeline

// name: update_facts
CALL () {
  UNWIND $assigned AS pair
  MATCH (e:KgmemEvent {namespace: $ns, id: pair[0]})
  SET e.fact_id = pair[1]
}
UNWIND $rows AS row
MATCH (f:KgmemItem {namespace: $ns, id: row.properties.id})
SET f += row.properties
WITH f, row
CALL (f, row) {
  UNWIND row.about AS name
  {{items.entity}}
  CREATE (f)-[:ABOUT {role: name.role, name: name.text}]->(e)
}
CALL (f) { MATCH (f)-[old:SUPPORTED_BY]->(source) WHERE NOT source.id IN f.sources DELETE old }
CALL (f) {
  WITH f, [(f)-[:SUPPORTED_BY]->(source) | source.id] AS linked
  UNWIND [id IN f.sources WHERE NOT id IN linked] AS id
  MATCH (source:KgmemItem {namespace: $ns, id: id})
  CREATE (f)-[:SUPPORTED_BY]->(source)
}
CALL (f) { MATCH (f)<-[old:SUPERSEDES]-() DELETE old }
MATCH (successor:KgmemEvent {namespace: $ns, id: row.successor})
WITH f, successor.fact_id AS id
MATCH (newer:KgmemItem {namespace: $ns, id: id})
CREATE (newer)-[:SUPERSEDES]->(f)

// name: latest_assertions
UNWIND $timelines AS timeline
MATCH (f:KgmemFact {namespace: $ns, timeline: timeline})
USING INDEX SEEK f:KgmemFact(namespace, timeline)
// Without this, a plan made while the store is empty reads all events for each timeline.
WITH timeline, f.latest AS id
MATCH (e:KgmemEvent {namespace: $ns, id: id})
USING INDEX SEEK e:KgmemEvent(namespace, id)
RETURN timeline, {{beliefs.event_columns}} AS event

// name: repeat
UNWIND $rows AS row
MATCH (f:KgmemItem {namespace: $ns, id: row.fact_id})
WITH f, row, f.sources AS sources, f.place AS left
WITH f, row, sources, left, [id IN row.sources WHERE NOT id IN sources] AS added
SET f.place = row.place, f.sources = sources + added, f.assertions = f.assertions + size(row.ids), f.latest = row.ids[-1],
  f.confidence = CASE WHEN f.confidence < row.confidence THEN row.confidence ELSE f.confidence END,
  f.asserted_at = CASE WHEN f.asserted_at > row.recorded_at THEN row.recorded_at ELSE f.asserted_at END
WITH f, row, left, added
CALL (row) {
  UNWIND row.ids AS id
  MATCH (e:KgmemEvent {namespace: $ns, id: id})
  SET e.fact_id = row.fact_id
}
CALL (f, added) {
  UNWIND added AS id
  MATCH (source:KgmemItem {namespace: $ns, id: id})
  CREATE (f)-[:SUPPORTED_BY]->(source)
}
RETURN left

// name: candidates
// Keys are hex, so the two ranges are all the timelines but those of one predicate.
CALL () {
  CALL () {
    MATCH (n:KgmemFact {namespace: $ns}) WHERE n.timeline < $crowded RETURN n LIMIT $scanned
    UNION ALL
    MATCH (n:KgmemFact {namespace: $ns}) WHERE n.timeline > $crowded + 'g' RETURN n LIMIT $scanned
  }
  WITH n WHERE n.from_key <= $time < n.until_key
  RETURN n ORDER BY size([term IN split(n.terms, ' ') WHERE term IN $terms]) DESC, n.from_key DESC, n.id LIMIT $limit
  UNION
  CALL db.index.fulltext.queryNodes('kgmem_keywords', $lucene, {limit: $scanned}) YIELD node AS n
  WITH n WHERE n.from_key <= $time < n.until_key
  RETURN n LIMIT $limit
}
RETURN {{reading.columns}} AS fact

// name: fact
// Facts merge when what stood between them is retracted, so an id may now be only an assertion's.
OPTIONAL MATCH (named:KgmemItem {namespace: $ns, id: $id})
OPTIONAL MATCH (assertion:KgmemEvent {namespace: $ns, id: $id})
OPTIONAL MATCH (inheritor:KgmemEvent {namespace: $ns, heir_to: $id})
WITH coalesce(named.id, assertion.fact_id, inheritor.fact_id) AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
WHERE n:Fact
RETURN {{reading.columns}} AS fact

// name: facts
MATCH (n:KgmemFact {namespace: $ns})
WHERE n.timeline IS NOT NULL AND ($time IS NULL OR n.from_key <= $time < n.until_key)
RETURN {{reading.columns}} AS fact

// name: facts_about
MATCH (:KgmemEntity {namespace: $ns, id: $entity})<-[:ABOUT {role: 'subject'}]-(n)
WHERE $time IS NULL OR n.from_key <= $time < n.until_key
RETURN {{reading.columns}} AS fact

// name: history
// A switch between values of a many-valued predicate links two timelines.
MATCH (f:KgmemItem {namespace: $ns, id: $id})-[:SUPERSEDES*0..]-(linked)
USING INDEX SEEK f:KgmemItem(namespace, id)
// Not WITH DISTINCT, which the planner of 2026.08 drops after a path of variable length.
WITH collect(DISTINCT linked.timeline) AS timelines
UNWIND timelines AS timeline
MATCH (n:KgmemFact {namespace: $ns, timeline: timeline})
RETURN {{reading.columns}} AS fact

// name: around
// A place is a series, a "/" and more, and "0" is the character after "/".
UNWIND $places AS place
WITH place, split(place, '/')[0] AS series
CALL (place, series) {
  MATCH (n:KgmemFact {namespace: $ns}) WHERE series < n.place < place
  RETURN n ORDER BY n.namespace DESC, n.place DESC LIMIT $count
  UNION ALL
  MATCH (n:KgmemFact {namespace: $ns}) WHERE place <= n.place < series + '0'
  RETURN n ORDER BY n.namespace, n.place LIMIT $count + 1
}
WITH DISTINCT n
RETURN [n.place, n.id, n.predicate, n.value, head([(n)<-[:UPDATES]-(later) | later.id])] AS fact

// name: link_updates
UNWIND $pairs AS pair
MATCH (earlier:KgmemItem {namespace: $ns, id: pair[0]})
CALL (earlier) { MATCH (earlier)<-[old:UPDATES]-() DELETE old }
MATCH (later:KgmemItem {namespace: $ns, id: pair[1]})
CREATE (later)-[:UPDATES]->(earlier)
