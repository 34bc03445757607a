// Recall's statements. A slice `s` is a set of passages, such as one namespace's messages of one week.
// Neo4j takes long to plan a statement, so these are few, take slices as data, and nest little.

// name: in_slice
p.ns_key IN s.namespaces AND p.kind IN s.kinds
AND p.from_key >= s.first AND p.from_key <= s.last AND p.until_key > s.moment

// name: in_session
AND p.session_key = s.session

// name: by_speaker
AND p.speaker_key = s.speaker

// name: no_statements
AND p.session_key IS NULL

// name: may_read
(s.statements OR coalesce(p.predicate, '') <> 'statement')

// name: admits
({{search.in_slice}} AND all(tag IN s.tags WHERE tag IN p.tags) AND {{search.may_read}})

// name: vector_arm
MATCH (p:KgmemPassage)
SEARCH p IN (
  VECTOR INDEX kgmem_vector_{{generation}} FOR $vector WHERE {{search.in_slice}} {{tests}} LIMIT $depth
) SCORE AS score
// A statement that an earlier release stored lacks the key that the index tests, until the upgrade.
WITH p, score, s WHERE {{search.may_read}}
WITH p, score ORDER BY score DESC

// name: exact_arm
// For a `where` that few pass, and for servers whose vector index cannot filter.
CALL db.index.fulltext.queryNodes('kgmem_keywords', s.lucene) YIELD node AS p
WITH p, vector.similarity.cosine(p.vector_{{generation}}, $vector) AS score
WHERE {{search.admits}} AND score IS NOT NULL
WITH p, score ORDER BY score DESC, p.item_id LIMIT $most

// name: passing
// How many passages pass each slice's filters, up to a limit.
UNWIND $lucene AS lucene
RETURN COUNT { CALL db.index.fulltext.queryNodes('kgmem_keywords', lucene, {limit: $most}) YIELD node RETURN node } AS count

// name: nearest_passing
// The vector index does not hold metadata, so `where` tests what it finds.
UNWIND [$slice] AS s
{{search.vector_arm}}
RETURN count(*) AS seen,
  collect(CASE WHEN all(tag IN $slice.tags WHERE tag IN p.tags) THEN [elementId(p), score] END)[..$most] AS passing

// name: where_arm
// A node may have gone since it was found, and its id to another, so it is tested again.
CALL (s) {
  UNWIND coalesce(s.found, []) AS near
  MATCH (p) WHERE elementId(p) = near[0] AND {{search.admits}}
  RETURN p, near[1] AS score
  UNION ALL
  WITH s WHERE s.found IS NULL
  {{search.exact_arm}}
  RETURN p, score
}

// name: keyword_arm
// Where the Lucene query is wider than the slice, `options` has no limit and the cut follows the recheck.
CALL db.index.fulltext.queryNodes('kgmem_keywords', s.lucene, s.options) YIELD node AS p, score
WHERE s.options.limit IS NOT NULL OR ({{search.in_slice}} AND {{search.may_read}})
WITH p, score LIMIT $most

// name: expansion
// The items near one that an index found. A link is [relationship, seed's id, fan-out, id and name between].
WITH item, rank WHERE rank < $seeds
MATCH (item)-[:NEXT*1..2]-(other)
RETURN other, ['NEXT', item.id, 1, null, null] AS link
UNION ALL
WITH item, rank WHERE rank < $bridge_seeds
CALL (item, rank) {
  {{search.bridges}}
}
RETURN other, link
UNION ALL
// A fact brings its sources. Where filters test sources, it is the messages that bring facts.
WITH item WHERE item:Fact OR $facts_by_source
MATCH (item)-[:SUPPORTED_BY]-(other) WHERE NOT item:Fact OR other.id IN item.sources[-3..]
RETURN other, ['SUPPORTED_BY', item.id, 1, null, null] AS link

// name: bridges
// Through an entity or a session that few items share.
MATCH (item)-[way:MENTIONS|HAS_MESSAGE|SUMMARIZES]-(hub)
WITH hub, way, COUNT { (hub)-[:MENTIONS|HAS_MESSAGE]-() } - 1 AS fan
WHERE 0 < fan <= $hub AND (rank = 0 OR type(way) <> 'HAS_MESSAGE')
WITH hub, fan ORDER BY fan, hub.id LIMIT 5
MATCH (hub)-[onward:MENTIONS|HAS_MESSAGE]-(other) WHERE other <> item
RETURN other, [type(onward), item.id, fan, hub.id, CASE WHEN hub:Entity THEN hub.name ELSE hub.id END] AS link
UNION ALL
// A name may be short for another. The link ends with the name and its namesakes, for recall to judge.
MATCH (item)-[:MENTIONS]->(own)
WITH item.namespace AS ns, own.name AS name ORDER BY name LIMIT 5
WITH name, {{search.namesakes}} AS alike WHERE size(alike) < $most_namesakes
UNWIND [e IN alike WHERE e.name <> name AND (e.name STARTS WITH name OR name STARTS WITH e.name)] AS hub
WITH hub, [name] + [e IN alike | e.name] AS names, COUNT { (hub)<-[:MENTIONS]-() } AS fan WHERE fan <= $hub
MATCH (hub)<-[:MENTIONS]-(other) WHERE other <> item
RETURN other, ['MENTIONS', item.id, fan, hub.id, hub.name, names] AS link
UNION ALL
// A second step, through rare entities only.
MATCH (item)-[:MENTIONS]->(first) WHERE COUNT { (first)<-[:MENTIONS]-() } <= $rare
WITH first LIMIT 20
MATCH (first)<-[:MENTIONS]-(near)-[:MENTIONS]->(hub) WHERE near <> item
WITH near, hub, COUNT { (hub)<-[:MENTIONS]-() } AS mentions WHERE 1 < mentions <= $rare
WITH near, hub, mentions ORDER BY mentions, hub.id, near.id LIMIT 5
MATCH (hub)<-[:MENTIONS]-(other) WHERE other <> near AND other <> item
RETURN other, ['MENTIONS', near.id, mentions - 1, hub.id, hub.name] AS link

// name: replied_to
// The terms of another speaker's turn just before the item, or before its first part. Of a long turn, its first chunk's.
// A pattern in an expression is slow, so the usual case has none.
CASE
  WHEN before IS NULL THEN null
  WHEN before.terms IS NOT NULL AND coalesce(before.speaker, before.role) <> coalesce(item.speaker, item.role)
    THEN before.terms
  ELSE [turn IN [before] + [(before)<-[:NEXT]-(earlier) | earlier]
    WHERE coalesce(turn.speaker, turn.role) <> coalesce(item.speaker, item.role)
    | coalesce(turn.terms, head([(turn)-[:HAS_CHUNK]->(chunk {position: 0}) | chunk.terms]))
  ][0]
END

// name: row
// What search._passage reads, of the passage p of an item, and the turn `before` it.
[
  p.card, item.position, p.from_key, p.terms, p.sketch_{{generation}},
  CASE WHEN item:Fact THEN [item.sources, item.predicate = 'statement'] END,
  CASE WHEN none(score IN coalesce(scores, []) WHERE score[0] < 0)
    THEN vector.similarity.cosine(p.vector_{{generation}}, $vector) END,
  scores, links, {{search.replied_to}}, COUNT { (item)<-[:SUPPORTED_BY]-() }
]

// name: candidates
CALL () {
  UNWIND $by_vector AS s
  CALL (s) {
    {{vector_arm}}
    RETURN collect([p, score]) AS found
  }
  RETURN s, found
  UNION ALL
  UNWIND $by_keyword AS s
  CALL (s) {
    {{search.keyword_arm}}
    RETURN collect([p, score]) AS found
  }
  RETURN s, found
}
UNWIND range(0, size(found[..s.limit]) - 1) AS place
WITH found[place][0] AS p, min(place) AS rank, collect([s.batch, found[place][1], place + 1 = s.limit]) AS scores
WITH p, rank, scores, CASE WHEN p:Chunk THEN [(whole)-[:HAS_CHUNK]->(p) | whole][0] ELSE p END AS item
CALL (item, rank) {
  RETURN item AS other, null AS link
  UNION ALL
  {{search.expansion}}
}
// A long item that the graph reached is represented by its first chunk.
WITH other AS item, CASE
  WHEN link IS NULL THEN p
  WHEN other:KgmemPassage THEN other
  ELSE [(other)-[:HAS_CHUNK]->(opening {position: 0}) | opening][0]
END AS p, head(collect(CASE WHEN link IS NULL THEN scores END)) AS scores, collect(link) AS links
WHERE scores IS NOT NULL OR any(s IN $admitted WHERE {{search.admits}})
OPTIONAL MATCH (item)<-[:NEXT]-(before)
WITH collect({{search.row}}) AS rows
MATCH (store:KgmemStore {id: 'store'}) USING INDEX store:KgmemStore(id)
RETURN rows, store.generation AS generation

// name: session_spans
// When each session's first and last turns were said, in Unix microseconds.
MATCH (session:KgmemSession {namespace: $ns})
WHERE session.id IS NOT NULL
CALL (session) {
  MATCH (m:KgmemMessage {namespace: $ns, session_id: session.id}) WHERE m.position >= 0
  RETURN m AS first ORDER BY m.namespace, m.session_id, m.position LIMIT 1
}
CALL (session) {
  MATCH (m:KgmemMessage {namespace: $ns, session_id: session.id}) WHERE m.position >= 0
  RETURN m AS last ORDER BY m.namespace DESC, m.session_id DESC, m.position DESC LIMIT 1
}
RETURN session.id AS id,
  [at IN [m IN [first, last] | coalesce(m.at, m.recorded_at)] | at.epochMillis * 1000 + at.microsecond % 1000] AS times

// name: session_rows
// The summaries and the last turns of each session, a long one by its first chunk.
UNWIND $ids AS id
CALL (id) {
  MATCH (:KgmemSession {namespace: $ns, id: id})<-[:SUMMARIZES]-(item)
  RETURN item
  UNION ALL
  MATCH (item:KgmemMessage {namespace: $ns, session_id: id}) WHERE item.position >= 0
  RETURN item
}
OPTIONAL MATCH (item)-[:HAS_CHUNK]->(opening {position: 0})
WITH item, coalesce(opening, item) AS p, null AS scores, [] AS links
WHERE any(s IN $admitted WHERE {{search.admits}})
WITH item, p, scores, links ORDER BY item.position DESC, item.id LIMIT $most
OPTIONAL MATCH (item)<-[:NEXT]-(before)
RETURN {{search.row}} AS row

// name: namesakes
// The entities of the namespace `ns` whose names start as `name` does.
COLLECT {
  MATCH (e:KgmemEntity) USING INDEX SEEK e:KgmemEntity(namespace, name)
  WHERE e.namespace = ns AND e.name STARTS WITH left(name, 3) AND e.id IS NOT NULL
  RETURN e LIMIT $most_namesakes
}

// name: names
// The speaker that each key starts. For each name, its entity's spelling, and the names that it may be short or long for.
RETURN COLLECT {
  UNWIND $keys AS key
  CALL (key) {
    MATCH (p:KgmemPassage) USING INDEX SEEK p:KgmemPassage(ns_key, speaker_key)
    WHERE p.ns_key = $ns_key AND p.speaker_key STARTS WITH key
    RETURN p ORDER BY p.ns_key, p.speaker_key LIMIT 1
  }
  RETURN [key, p.card]
} AS speakers, COLLECT {
  UNWIND $names AS asked
  WITH $ns AS ns, asked[0] AS name, asked[1] AS id
  OPTIONAL MATCH (same:KgmemEntity {namespace: $ns, id: id})
  RETURN [name, same.name, [e IN {{search.namesakes}} | e.name]]
} AS entities

// name: columns
// `at` is in Unix microseconds. Not from epochSeconds, which rounds up before 1970.
item {
  .namespace, .id, .text, kind: coalesce(item.kind, CASE WHEN item:Message THEN 'message' ELSE 'document' END),
  .title, .speaker, .role, .session_id, .position, .utc_offset, .metadata,
  at: [at IN [coalesce(item.at, item.valid_from)] | at.epochMillis * 1000 + at.microsecond % 1000][0]
}

// name: holds
(item.from_key <= $moment < item.until_key)

// name: winners
// Each winner's text, the facts that it is or gave, and those of them that no longer hold.
UNWIND $winners AS winner
MATCH (item:KgmemItem {namespace: winner[0], id: winner[1]}) USING INDEX SEEK item:KgmemItem(namespace, id)
WHERE item.retracted_at IS NULL
RETURN {{search.columns}} AS columns,
  [(item)-[:HAS_CHUNK]->(chunk) WHERE chunk.position = winner[2] | chunk.text][0] AS passage,
  [(item)<-[:SUPPORTED_BY]-(old) WHERE old.until_key <= $moment | old.id] AS lapsed,
  COLLECT {
    MATCH (item)<-[:SUPPORTED_BY*0..1]-(f) WHERE f:Fact
    RETURN [f.id, f.subject, f.predicate, f.text, head(COLLECT {
      MATCH chain = (f)<-[:UPDATES*1..100]-(later) WHERE later.from_key <= $moment
      RETURN later.id ORDER BY length(chain) DESC LIMIT 1
    })]
  } AS facts

// name: successors
// What holds in place of each lapsed fact: in its own timeline, or in the one that it was switched for.
UNWIND $ids AS id
MATCH (old:KgmemItem {namespace: $ns, id: id}) USING INDEX SEEK old:KgmemItem(namespace, id)
MATCH (old)<-[:SUPERSEDES*0..100]-(successor)
WITH old, collect(DISTINCT successor.timeline) AS timelines
UNWIND timelines AS timeline
MATCH (item:KgmemFact {namespace: $ns, timeline: timeline})
USING INDEX SEEK item:KgmemFact(namespace, timeline)
WHERE {{search.holds}}
RETURN old.id AS old, item.key = old.key AS same, item.sources AS sources, {{search.columns}} AS columns,
  any(p IN [item] WHERE any(s IN $admitted WHERE {{search.admits}})) AND (NOT $facts_by_source OR EXISTS {
    (item)-[:SUPPORTED_BY]->()-[:HAS_CHUNK*0..1]->(p) WHERE any(s IN $admitted WHERE {{search.admits}})
  }) AS admitted
ORDER BY item.id

// name: vectors_of
MATCH (store:KgmemStore {id: 'store'})
MATCH (item:KgmemItem {namespace: $ns, id: $id})
RETURN store.generation AS generation,
  [p IN [item] + [(item)-[:HAS_CHUNK]->(chunk) | chunk] WHERE p.vector_{{generation}} IS NOT NULL
    | p.vector_{{generation}}] AS vectors

// name: nearest
UNWIND $by_vector AS s
CALL (s) {
  {{vector_arm}}
  RETURN p, score
}
RETURN p.item_id AS id, CASE WHEN p:Chunk THEN p.position END AS chunk, score,
  CASE WHEN p.predicate = 'statement' THEN p.sources ELSE [] END AS quoted
ORDER BY score DESC, id, chunk
