// name: entity
// Makes the entity e for `name`. It takes its least spelling and type, so that the order of writes does not matter.
MERGE (e:KgmemEntity {namespace: $ns, id: name.id})
ON CREATE SET e:Kgmem:Entity
SET e.name = CASE WHEN e.name <= name.text THEN e.name ELSE name.text END,
  e.type = CASE WHEN e.type <= name.type THEN e.type ELSE coalesce(name.type, e.type) END

// name: encode
// Gives the passage p what the embedder made of it, if anything. The procedure stores 4-byte floats; SET would store 8.
CALL (p, encoding) {
  WITH p, encoding WHERE encoding IS NOT NULL
  SET p += encoding.properties
  WITH p, encoding
  CALL db.create.setNodeVectorProperty(p, 'vector_{{generation}}', encoding.vector)
}

// name: write
UNWIND $rows AS row
MERGE (n:KgmemItem {namespace: $ns, id: row.properties.id})
WITH n, row, coalesce(n.recorded_at, row.properties.recorded_at) AS recorded_at
SET n = row.properties, n.recorded_at = recorded_at, n:$(row.labels)
WITH n, row
CALL (n, row) {
  UNWIND row.names AS name
  {{items.entity}}
  CREATE (n)-[:MENTIONS {name: name.text, type: name.type}]->(e)
}
CALL (n, row) {
  UNWIND row.chunks AS chunk
  CREATE (n)-[:HAS_CHUNK]->(p:Kgmem:Chunk:KgmemPassage)
  SET p = chunk.properties
  WITH p, chunk.encoding AS encoding
  {{items.encode}}
}
WITH n AS p, row.encoding AS encoding
{{items.encode}}

// name: mention
UNWIND $rows AS row
MATCH (n:KgmemItem {namespace: $ns, id: row.id})
UNWIND row.names AS name
WITH n, name WHERE NOT EXISTS { (n)-[:MENTIONS]->({id: name.id}) }
{{items.entity}}
CREATE (n)-[:MENTIONS {name: name.text, type: name.type}]->(e)

// name: strip
// Takes away all that was derived from the items' text, and returns the entities that they named.
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
REMOVE n:KgmemPassage:KgmemUnembedded:KgmemUnread:KgmemUnlinked
WITH n, [(n)-[:MENTIONS|ABOUT]->(e) | e.id] AS entities
CALL (n) { MATCH (n)-[:HAS_CHUNK]->(chunk) DETACH DELETE chunk }
CALL (n) { MATCH (n)-[r:MENTIONS|ABOUT|SIMILAR_TO]-() DELETE r }
UNWIND entities AS entity
RETURN DISTINCT entity

// name: delete
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
WITH collect(n) AS items, collect({{reading.kind}}) AS kinds
WITH items, kinds,
  COLLECT { UNWIND items AS n MATCH (n)-[:MENTIONS|ABOUT]->(e) RETURN DISTINCT e.id } AS entities,
  COLLECT { UNWIND items AS n MATCH (n)-[:HAS_CHUNK]->(chunk) RETURN chunk } AS chunks
FOREACH (n IN chunks + items | DETACH DELETE n)
RETURN kinds, entities

// name: tidy_entities
// An entity that nothing names goes; the others lose any spelling that only the removed text had.
UNWIND $ids AS id
MATCH (e:KgmemEntity {namespace: $ns, id: id})
CALL (e) {
  WITH e WHERE NOT EXISTS { (e)<-[r:MENTIONS|ABOUT]-() WHERE r.name = e.name AND (e.type IS NULL OR r.type = e.type) }
  MATCH (e)<-[r:MENTIONS|ABOUT]-()
  WITH e, min(r.name) AS name, min(r.type) AS type
  SET e.name = name, e.type = type
}
WITH e WHERE NOT EXISTS { (e)<--() }
DELETE e
RETURN count(*) AS count

// name: lookup
// Which of these ids are in use, and which of these tombstones exist.
RETURN COLLECT {
  UNWIND $ids AS id
  MATCH (n:KgmemItem {namespace: $ns, id: id})
  RETURN n {.id, .text, .session_id, .digest, .source, .recorded_at, kind: {{reading.kind}}}
} AS holders, COLLECT {
  UNWIND $tombstones AS id
  MATCH (:KgmemTombstone {namespace: $ns, id: id})
  RETURN id
} AS tombstones

// name: documents_by_source
UNWIND $prefixes AS prefix
MATCH (n:KgmemDocument {namespace: $ns})
WHERE n.source STARTS WITH prefix
RETURN n.source AS source, collect(DISTINCT n.id) AS ids

// name: move_documents
UNWIND $documents AS document
MATCH (n:KgmemItem {namespace: $ns, id: document.id})
SET n.source = document.source, n.digest = document.digest

// name: has_tombstones
RETURN EXISTS { MATCH (t:KgmemTombstone {namespace: $ns}) WHERE t.id IS NOT NULL } AS found

// name: page
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id > $after
RETURN n.id AS id ORDER BY n.namespace, n.id LIMIT $limit
