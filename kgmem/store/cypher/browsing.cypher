// A page comes with the count of all that pass its filter. $words are those of browsing._words.
// A filter that is not wanted is skipped by CASE, since OR may read its properties all the same.

// name: passes
// Whether the string `text` has all the words, whatever its case and accents. A pattern costs several times more.
CASE WHEN text =~ '[\\x00-\\x7f]*' THEN all(word IN $words WHERE toLower(text) CONTAINS word[0])
  ELSE all(word IN $words WHERE toLower(normalize(text, NFKD)) =~ word[1]) END

// name: all_facts
// The index gives the order and both keys, so without a filter no node is read.
MATCH (n:KgmemFact {namespace: $ns}) USING INDEX SEEK n:KgmemFact(namespace, from_key, until_key)
WHERE n.from_key IS NOT NULL AND n.until_key IS NOT NULL
WITH n, n.from_key AS from, n.until_key AS until ORDER BY n.namespace DESC, n.from_key DESC, n.until_key DESC

// name: fact_kind
// Facts that 0.1.0 stored have none.
coalesce(n.fact_kind, CASE WHEN toLower(n.predicate) IN ['likes', 'dislikes'] THEN 'preference' ELSE 'state' END)

// name: fact_pages
WITH n, from, until
WHERE CASE WHEN $kind IS NULL THEN true ELSE $kind = {{browsing.fact_kind}} END
  AND CASE WHEN $words = [] THEN true ELSE all(text IN [n.subject + ' ' + n.text] WHERE {{browsing.passes}}) END
WITH collect(n) AS found, collect(CASE WHEN from <= $time < until THEN n END) AS held,
  collect(CASE WHEN $never < until < $for_ever THEN [until, n] END) AS ended
RETURN size(found) AS total, size(held) AS held, size(ended) AS ended, COLLECT {
  UNWIND (CASE WHEN $only_held THEN held ELSE found END)[$skip..$skip + $limit] AS n
  RETURN {{reading.columns}}
} AS page, COLLECT {
  UNWIND ended AS pair
  WITH pair ORDER BY pair[0] DESC LIMIT $changes
  WITH pair[1] AS old
  UNWIND [old] + [(old)<-[:SUPERSEDES]-(new) | new] AS n
  WITH DISTINCT n
  RETURN {{reading.columns}}
} AS changes

// name: facts
{{browsing.all_facts}}
{{browsing.fact_pages}}

// name: facts_about
MATCH (:KgmemEntity {namespace: $ns, id: $entity})<-[:ABOUT]-(n)
WITH DISTINCT n
WITH n, n.from_key AS from, n.until_key AS until ORDER BY from DESC, n
{{browsing.fact_pages}}

// name: lately
// What was retracted is dated by that, and not by its period.
RETURN COLLECT {
  MATCH (n:KgmemFact {namespace: $ns}) USING INDEX SEEK n:KgmemFact(namespace, from_key, until_key)
  WHERE n.from_key <= $time AND n.until_key > $time AND n.subject_key IN $subjects
  WITH n ORDER BY n.namespace DESC, n.from_key DESC, n.until_key DESC LIMIT $limit
  RETURN {{reading.columns}}
} AS begun, COLLECT {
  MATCH (n:KgmemFact {namespace: $ns}) USING INDEX SEEK n:KgmemFact(namespace, from_key, until_key)
  WHERE n.from_key IS NOT NULL AND n.until_key <= $time AND n.subject_key IN $subjects
  WITH n ORDER BY coalesce(n.retracted_at, n.valid_to) DESC, n.id LIMIT $limit
  RETURN {{reading.columns}}
} AS over

// name: subjects
MATCH (n:KgmemFact {namespace: $ns}) USING INDEX SEEK n:KgmemFact(namespace, subject_key, assertions)
WHERE n.subject_key IS NOT NULL AND n.assertions IS NOT NULL
WITH n.subject_key AS id, count(*) AS facts ORDER BY facts DESC, id LIMIT $limit
MATCH (e:KgmemEntity {namespace: $ns, id: id})
RETURN e.name AS name

// name: items
UNWIND $ids AS id
MATCH (n:KgmemItem {namespace: $ns, id: id}) USING INDEX SEEK n:KgmemItem(namespace, id)
RETURN {{reading.columns}} AS item

// name: sessions_by_id
UNWIND $ids AS id
MATCH (s:KgmemSession {namespace: $ns, id: id}) USING INDEX SEEK s:KgmemSession(namespace, id)
RETURN properties(s) AS session

// name: sessions
MATCH (s:KgmemSession {namespace: $ns}) WHERE s.id IS NOT NULL
WITH s WHERE CASE WHEN $words = [] THEN true ELSE all(text IN [coalesce(s.title + ' ', '') + s.id] WHERE {{browsing.passes}}) END
WITH s, coalesce(s.at, s.recorded_at) AS time WHERE $until IS NULL OR time <= $until
WITH s ORDER BY time DESC, s.id DESC
WITH collect(s) AS found
RETURN size(found) AS total, [s IN found[$skip..$skip + $limit] | properties(s)] AS page

// name: documents
MATCH (n:KgmemDocument {namespace: $ns}) WHERE n.source IS NOT NULL
WITH n WHERE CASE WHEN $words = [] THEN true ELSE all(text IN [coalesce(n.title, n.id) + ' ' + n.source] WHERE {{browsing.passes}}) END
WITH n ORDER BY n.recorded_at DESC, n.id
WITH collect(n) AS found
RETURN size(found) AS total, [n IN found[$skip..$skip + $limit] | {{reading.columns}}] AS page

// name: entity_columns
e {.id, .name, facts: COUNT { MATCH (e)<-[:ABOUT]-(f) RETURN DISTINCT f }, mentions: COUNT { (e)<-[:MENTIONS]-() }}

// name: entities
MATCH (e:KgmemEntity {namespace: $ns}) WHERE e.name IS NOT NULL
WITH e, e.name AS text WHERE {{browsing.passes}}
WITH e ORDER BY COUNT { (e)<--() } DESC, text
WITH collect(e) AS found
RETURN size(found) AS total, [e IN found[$skip..$skip + $limit] | {{browsing.entity_columns}}] AS page

// name: mentions
MATCH (e:KgmemEntity {namespace: $ns, id: $entity})
RETURN COUNT { (e)<-[:MENTIONS]-() } AS total, COLLECT {
  MATCH (e)<-[:MENTIONS]-(n)
  WITH n ORDER BY coalesce(n.at, n.recorded_at) DESC, n SKIP $skip LIMIT $limit
  RETURN {{reading.columns}}
} AS page

// name: neighbours
// In the order stored, since sorting a hub's would read them all.
CALL () {
  MATCH (n:KgmemItem {namespace: $ns, id: $id}) RETURN n
  UNION ALL MATCH (n:KgmemEntity {namespace: $ns, id: $id}) RETURN n
  UNION ALL MATCH (n:KgmemSession {namespace: $ns, id: $id}) RETURN n
}
WITH n LIMIT 1
MATCH (n)-[r:HAS_MESSAGE|NEXT|MENTIONS|ABOUT|SUPPORTED_BY|SUPERSEDES|UPDATES|SUMMARIZES|SIMILAR_TO]-(o)
WITH n, o, head(collect(r)) AS r
WITH n, collect(r) AS links, CASE
  WHEN o:Fact THEN 'fact' WHEN o:Message THEN 'message' WHEN o:Summary THEN 'summary'
  WHEN o:Document THEN 'document' WHEN o:Entity THEN 'entity' ELSE 'session'
END AS kind
RETURN kind, size(links) AS total, COLLECT {
  UNWIND links[$skip..$skip + $limit] AS r
  WITH r, startNode(r) = n AS outgoing
  WITH r, outgoing, CASE WHEN outgoing THEN endNode(r) ELSE startNode(r) END AS o
  RETURN {id: o.id, text: coalesce(o.text, o.name, o.title, o.id), relationship: type(r), outgoing: outgoing}
} AS page
