// Recall's statements. A slice `s` is a set of passages, such as one namespace's messages of one week.

// name: in_slice
// The vector index takes only the tests that a slice needs, so search.py adds any of the next three to this.
p.ns_key IN s.namespaces AND p.kind IN s.kinds AND p.from_key <= s.moment AND p.until_key > s.moment

// name: in_session
p.session_key = s.session

// name: by_speaker
p.speaker_key = s.speaker

// name: in_period
p.time_key >= s.since AND p.time_key < s.until

// name: admits
// Every test at once, for passages that come from the full-text index or from the graph.
(p.ns_key IN s.namespaces AND p.kind IN s.kinds AND p.from_key <= s.moment AND p.until_key > s.moment
  AND (s.since IS NULL OR (p.time_key >= s.since AND p.time_key < s.until))
  AND all(tag IN s.tags WHERE tag IN p.tags))

// name: vector_arm
UNWIND ${{slices}} AS s
CALL (s) {
  MATCH (p:KgmemPassage)
  SEARCH p IN (VECTOR INDEX kgmem_vector_{{generation}} FOR $vector WHERE {{tests}} LIMIT s.limit) SCORE AS score
  WITH p, score ORDER BY score DESC
  RETURN collect([p, score]) AS found
}
RETURN s, found, -1 AS batch

// name: exact_arm
// For `where`, which the vector index does not hold, and for servers whose vector index cannot filter.
UNWIND $exact AS s
CALL (s) {
  CALL db.index.fulltext.queryNodes('kgmem_keywords', s.lucene) YIELD node AS p
  WHERE {{search.admits}}
  WITH p, vector.similarity.cosine(p.vector_{{generation}}, $vector) AS score
  WHERE score IS NOT NULL
  WITH p, score ORDER BY score DESC, p.item_id LIMIT $most
  RETURN collect([p, score])[..s.limit] AS found
}
RETURN s, found, -1 AS batch

// name: keyword_arm
// Where the Lucene query is wider than the slice, `options` has no limit and the cut follows the recheck.
UNWIND $keywords AS search
WITH search, search.slice AS s
CALL (s, search) {
  CALL db.index.fulltext.queryNodes('kgmem_keywords', search.lucene, search.options) YIELD node AS p, score
  WHERE {{search.admits}}
  WITH p, score LIMIT $most
  RETURN collect([p, score])[..s.limit] AS found
}
RETURN s, found, search.batch AS batch

// name: item_of_p
CASE WHEN p:KgmemItem THEN p ELSE head([(whole)-[:HAS_CHUNK]->(p) | whole]) END

// name: passage_of_other
CASE WHEN other:KgmemPassage THEN other
  ELSE head([(other)-[:HAS_CHUNK]->(chunk) WHERE chunk.position = 0 | chunk]) END

// name: expansion
// The items near one that an index found. A link is [relationship, seed's id, fan-out, nodes between].
WITH item, rank WHERE rank < $seeds AND item:Message
MATCH (item)-[:NEXT*1..2]-(other)
RETURN other, ['NEXT', item.id, 1, []] AS link
UNION ALL
WITH item, rank WHERE rank < 1 OR (rank < $bridge_seeds AND item:Summary)
MATCH (item)-[:HAS_MESSAGE|SUMMARIZES]-(session)
WHERE session.message_count <= $small_session
MATCH (session)-[:HAS_MESSAGE]->(other)
RETURN other, ['HAS_MESSAGE', item.id, session.message_count, [['session', session.id, session.id]]] AS link
UNION ALL
WITH item, rank WHERE rank < $bridge_seeds
MATCH (item)-[:MENTIONS]->(entity)
WITH item, entity, COUNT { (entity)<-[:MENTIONS]-() } - 1 AS fan
WHERE 0 < fan <= $hub
WITH item, entity, fan ORDER BY fan, entity.id LIMIT 4
MATCH (entity)<-[:MENTIONS]-(near) WHERE near <> item
CALL (item, entity, fan, near) {
  RETURN near AS other, fan AS total, [['entity', entity.id, entity.name]] AS between
  UNION ALL
  WITH near, fan WHERE fan <= $second_hub
  MATCH (near)-[:MENTIONS]->(second) WHERE second <> entity
  WITH second, COUNT { (second)<-[:MENTIONS]-() } - 1 AS second_fan
  WHERE 0 < second_fan <= $second_hub AND any(p IN [near] + [(near)-[:HAS_CHUNK]->(chunk) | chunk]
    WHERE any(s IN $admitted WHERE {{search.admits}}))
  WITH second, second_fan ORDER BY second_fan, second.id LIMIT 2
  MATCH (second)<-[:MENTIONS]-(other) WHERE other <> near AND other <> item
  RETURN other, 2 * fan * second_fan AS total, [
    ['entity', entity.id, entity.name], [CASE WHEN near:Message THEN 'message' ELSE 'document' END,
    near.id, left(near.text, 200)], ['entity', second.id, second.name]] AS between
}
RETURN other, ['MENTIONS', item.id, total, between] AS link
UNION ALL
// A fact brings its newest sources. Where filters name sources, facts come only from admitted messages.
WITH item WHERE item:Fact
MATCH (item)-[:SUPPORTED_BY]->(other)
WITH item, other ORDER BY other.time_key DESC, other.id LIMIT 3
RETURN other, ['SUPPORTED_BY', item.id, 1, []] AS link
UNION ALL
WITH item WHERE $facts_by_source
MATCH (item)<-[:SUPPORTED_BY]-(other)
RETURN other, ['SUPPORTED_BY', item.id, 1, []] AS link

// name: candidates
CALL () {
  {{arms}}
}
UNWIND range(0, size(found) - 1) AS place
WITH found[place][0] AS p, min(place) AS rank, max(place + 1 >= s.limit) AS at_cut,
  collect([batch, found[place][1]]) AS scores
CALL (p, rank, at_cut, scores) {
  RETURN p AS reached, scores AS own, at_cut AS last, null AS link
  UNION ALL
  WITH {{search.item_of_p}} AS item
  CALL (item, rank) {
    {{search.expansion}}
  }
  WITH {{search.passage_of_other}} AS reached, link
  WHERE any(p IN [reached] WHERE any(s IN $admitted WHERE {{search.admits}}))
  RETURN reached, null AS own, false AS last, link
}
WITH reached AS p, head(collect(own)) AS scores, max(last) AS at_cut, collect(link) AS links
WITH p, coalesce(scores, []) AS scores, at_cut, links, {{search.item_of_p}} AS item
WITH collect([
  item.namespace, item.id, p.kind, item.session_id, item.position, coalesce(item.speaker, item.subject),
  item.role, p.time_key.epochSeconds + p.time_key.microsecond / 1e6,
  CASE WHEN p <> item THEN p.position END, p.terms, item.sources,
  coalesce(
    head([score IN scores WHERE score[0] = -1 | score[1]]),
    vector.similarity.cosine(p.vector_{{generation}}, $vector)),
  scores, at_cut, links, {{traits}}
]) AS rows
MATCH (store:KgmemStore {id: 'store'})
RETURN rows, store.generation AS generation

// name: speakers
UNWIND range(0, size($queries) - 1) AS i
CALL db.index.fulltext.queryNodes('kgmem_keywords', $queries[i], {limit: 1}) YIELD node
RETURN i

// name: columns
{
  .namespace, .id, .text, .speaker, .role, .session_id, .position, .utc_offset, .metadata,
  at: coalesce(item.at, item.valid_from)
}

// name: holds
(item.retracted_at IS NULL AND coalesce(item.valid_from <= $moment, true) AND coalesce(item.valid_to > $moment, true))

// name: winners
// Each winner's text and, for a message, the facts drawn from it that no longer hold.
UNWIND $winners AS winner
MATCH (item:KgmemItem {namespace: winner[0], id: winner[1]})
WHERE NOT item:Fact OR {{search.holds}}
WITH item AS message, item {{search.columns}} AS columns,
  head([(item)-[:HAS_CHUNK]->(chunk) WHERE chunk.position = winner[2] | chunk.text]) AS passage
CALL (message) {
  MATCH (message)<-[:SUPPORTED_BY]-(old)
  WHERE old.retracted_at IS NOT NULL OR old.valid_to <= $moment
  CALL (old) {
    MATCH (item:KgmemFact {namespace: old.namespace, timeline: old.timeline})
    WHERE {{search.holds}}
    RETURN collect(item) AS rivals
  }
  WITH old, rivals WHERE none(rival IN rivals WHERE rival.key = old.key)
  CALL (old, rivals) {
    WITH old WHERE rivals = []
    MATCH (old)<-[:SUPERSEDES*1..100]-(item)
    WITH DISTINCT item WHERE {{search.holds}}
    WITH item ORDER BY item.id
    RETURN collect(item) AS heirs
  }
  WITH old, head(rivals + heirs) AS item
  WHERE item IS NULL OR NOT message.id IN item.sources
  WITH old, item ORDER BY item IS NULL, old.id LIMIT 1
  RETURN collect({
    by: coalesce(item.id, old.id),
    fact: item {{search.columns}},
    admitted: any(p IN [item] + [(item)-[:HAS_CHUNK]->(chunk) | chunk] WHERE any(s IN $admitted WHERE {{search.admits}}))
      AND (NOT $facts_by_source OR any(p IN [(item)-[:SUPPORTED_BY]->(other) | {{search.passage_of_other}}]
        WHERE any(s IN $admitted WHERE {{search.admits}})))
  })[0] AS outdated
}
RETURN columns, passage, outdated

// name: vectors_of
MATCH (store:KgmemStore {id: 'store'})
MATCH (item:KgmemItem {namespace: $ns, id: $id})
RETURN store.generation AS generation,
  [p IN [item] + [(item)-[:HAS_CHUNK]->(chunk) | chunk] WHERE p.vector_{{generation}} IS NOT NULL
    | p.vector_{{generation}}] AS vectors

// name: nearest
CALL () {
  {{arms}}
}
UNWIND found AS pair
WITH pair[0] AS p, pair[1] AS score
RETURN p.item_id AS id, p.kind AS kind, CASE WHEN NOT p:KgmemItem THEN p.position END AS chunk, score
ORDER BY score DESC, id, chunk
