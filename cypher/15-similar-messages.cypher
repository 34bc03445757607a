// The 10 messages nearest in meaning to $message, by cosine. It reads kgmem's bookkeeping, and compares
// with every message of the namespace. A long message takes part through its chunks.
MATCH (store:KgmemStore)
WITH 'vector_' + toString(store.generation) AS vector
MATCH (start:KgmemItem {namespace: $namespace, id: $message})-[:HAS_CHUNK*0..1]->(own:KgmemPassage)
WITH vector, start, own ORDER BY own.position LIMIT 1
WITH vector, start, own[vector] AS wanted
MATCH (m:KgmemItem:Message {namespace: $namespace})-[:HAS_CHUNK*0..1]->(passage:KgmemPassage)
WHERE m.id IS NOT NULL AND m <> start
WITH m, 2 * max(vector.similarity.cosine(passage[vector], wanted)) - 1 AS cosine
WHERE cosine IS NOT NULL
WITH m, cosine ORDER BY cosine DESC LIMIT 10
RETURN m.id AS id, round(cosine, 3) AS cosine, m.text AS text
