// name: entities
UNWIND $ids AS id
MATCH (n:KgmemEntity {namespace: $ns, id: id})
RETURN n.id AS id, n.name AS name, n.type AS type

// name: move_mentions
UNWIND $ids AS id
MATCH (:KgmemEntity {namespace: $ns, id: id})<-[old:MENTIONS]-(n)
WITH n, old, old.type AS type
DELETE old
RETURN n.id AS id, min(type) AS type

// name: standing
// What a write of the item's own fields would lose.
MATCH (n:KgmemItem {namespace: $ns, id: $id})
RETURN n {.position, .source, .digest, .trusted} AS standing

// name: set
MATCH (n:KgmemItem {namespace: $ns, id: $id})
SET n += $properties
