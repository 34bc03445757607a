// name: forgotten
MATCH (n:KgmemNamespace {unfinished: 'forget'})
RETURN n.namespace AS namespace

// name: wanted
NOT (n:Kgmem AND coalesce(n.namespace IN $forgotten, false))

// name: outline
MATCH (n) WHERE {{copying.wanted}}
RETURN elementId(n) AS id, {{archive.size}} AS size

// name: counts
MATCH (n) WHERE {{copying.wanted}}
RETURN count(n) AS nodes, sum(COUNT { MATCH (n)-->(other) WHERE NOT (other:Kgmem AND coalesce(other.namespace IN $forgotten, false)) }) AS relationships

// name: nodes
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id
RETURN id, labels(n) AS labels, properties(n) AS properties

// name: write_nodes
// The procedure stores 4-byte floats; SET would store 8.
UNWIND $rows AS row
CREATE (n:$(row.labels))
SET n = row.properties
WITH n, row
CALL (n, row) {
  UNWIND row.vectors AS vector
  CALL db.create.setNodeVectorProperty(n, vector.name, vector.values)
}
RETURN row.id AS old, elementId(n) AS new

// name: relationships
UNWIND $ids AS id
MATCH (n) WHERE elementId(n) = id
MATCH (n)-[r]->(other)
RETURN id AS start, elementId(other) AS end, type(r) AS type, properties(r) AS properties

// name: write_relationships
UNWIND $rows AS row
MATCH (a) WHERE elementId(a) = row.start
MATCH (b) WHERE elementId(b) = row.end
CREATE (a)-[r:$(row.type)]->(b)
SET r = row.properties

// name: constraints
CYPHER 25 SHOW CONSTRAINTS YIELD createStatement

// name: indexes
CYPHER 25 SHOW INDEXES YIELD createStatement, type, owningConstraint
WHERE type <> 'LOOKUP' AND owningConstraint IS NULL
RETURN createStatement

// name: await_indexes
CALL db.awaitIndexes(3600)
