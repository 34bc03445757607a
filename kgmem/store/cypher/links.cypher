// name: mark
UNWIND $ids AS id
MATCH (m:KgmemItem {namespace: $ns, id: id})
WHERE m:Message
SET m:KgmemUnlinked

// name: drop
UNWIND $ids AS id
MATCH (m:KgmemItem {namespace: $ns, id: id})
REMOVE m:KgmemUnlinked
WITH m
MATCH (m)-[link:SIMILAR_TO]->()
DELETE link

// name: waiting
// A long message stands for itself by its first chunk.
MATCH (m:KgmemUnlinked {namespace: $ns})
WITH m LIMIT $limit
REMOVE m:KgmemUnlinked
WITH m, coalesce(head([(m)-[:HAS_CHUNK]->(chunk {position: 0}) | chunk]), m) AS own

// name: link
// Links m to its nearest, and each of them back, then keeps only every touched message's best.
WITH m, p.item_id AS id, 2 * max(score) - 1 AS cosine
WHERE id <> m.id
MATCH (other:KgmemItem {namespace: $ns, id: id})
UNWIND [[m, other], [other, m]] AS pair
WITH pair[0] AS a, pair[1] AS b, cosine
WHERE COUNT { (a)-[link:SIMILAR_TO]->() WHERE link.score >= cosine } < $links
MERGE (a)-[link:SIMILAR_TO]->(b)
SET link.score = cosine
WITH DISTINCT a
CALL (a) {
  MATCH (a)-[link:SIMILAR_TO]->(b)
  WITH link ORDER BY link.score DESC, b.id SKIP $links
  DELETE link
}

// name: fill_by_index
CYPHER 25
{{links.waiting}}
CALL (m, own) {
  WITH m, own.vector_{{generation}} AS vector, own.ns_key AS ns_key WHERE vector IS NOT NULL
  MATCH (p:KgmemPassage)
  SEARCH p IN (
    VECTOR INDEX kgmem_vector_{{generation}} FOR vector WHERE p.ns_key = ns_key AND p.kind = 'message' LIMIT $probe
  ) SCORE AS score
  {{links.link}}
}
RETURN count(m) AS filled

// name: fill_by_scan
{{links.waiting}}
CALL (m, own) {
  WITH m, own WHERE own.vector_{{generation}} IS NOT NULL
  CALL db.index.fulltext.queryNodes('kgmem_keywords', '+tags:' + own.ns_key + ' +tags:message') YIELD node AS p
  WITH m, p, vector.similarity.cosine(p.vector_{{generation}}, own.vector_{{generation}}) AS score
  WHERE score IS NOT NULL
  WITH m, p, score ORDER BY score DESC LIMIT $probe
  {{links.link}}
}
RETURN count(m) AS filled

// name: count_waiting
MATCH (m:KgmemUnlinked {namespace: $ns})
RETURN count(m) AS count
