// name: state
MATCH (n:KgmemNamespace {namespace: $ns})
RETURN coalesce(n.derived, []) AS done, n.deriving AS begun, n.deriving_after AS after

// name: items
// The items that are searched, each with the texts of its chunks.
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id})
WITH n, COLLECT { MATCH (n)-[:HAS_CHUNK]->(chunk) RETURN chunk.text ORDER BY chunk.position } AS chunks
WHERE n:KgmemPassage OR chunks <> []
RETURN {{reading.columns}} AS item, chunks

// name: rewrite_passages
UNWIND $passages AS passage
MATCH (n:KgmemItem {namespace: $ns, id: passage.id})
SET n.name = passage.name
FOREACH (s IN [(n)<-[:HAS_MESSAGE]-(s) WHERE s.name IS NULL | s] | SET s.name = coalesce(s.title, s.id))
WITH passage, coalesce(head([(n)-[:HAS_CHUNK]->(chunk) WHERE chunk.position = passage.chunk | chunk]), n) AS p
SET p += passage.searchable

// name: unmention
// Gives the entities that the items named.
UNWIND $ids AS id
MATCH (:KgmemItem {namespace: $ns, id: id})-[mention:MENTIONS]->(e)
DELETE mention
RETURN DISTINCT e.id AS id
