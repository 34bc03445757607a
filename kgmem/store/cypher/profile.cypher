// name: shelf
// The facts on one shelf of one subject, newest first.
MATCH (n:KgmemFact {namespace: $ns, subject_key: key, shelf: shelf})
WHERE n.from_key <= $time AND n.until_key > $time
WITH n ORDER BY n.namespace DESC, n.subject_key DESC, n.shelf DESC, n.from_key DESC

// name: source
m.id, m.session_id, m.speaker, m.role, m.trusted, m.at.epochMillis, m.at.microsecond, m.utc_offset, m.position

// name: facts
WITH $subject AS key, 'core' AS shelf
WITH $unnamed + COLLECT {
  {{profile.shelf}} LIMIT $scanned
  WITH n WHERE n.predicate IN $close
  MATCH (n)-[:ABOUT {role: 'value'}]->(person)
  RETURN person.id LIMIT $most
} AS close
CALL (close) {
  UNWIND $shelves AS wanted
  WITH $subject AS key, wanted[0] AS shelf, wanted[1] AS depth
  UNWIND COLLECT { {{profile.shelf}} LIMIT $most RETURN n }[..depth] AS n
  RETURN n
  UNION
  UNWIND close AS key
  UNWIND ['allergy', 'health', 'core', 'lasting'] AS shelf
  WITH key, shelf, CASE WHEN shelf IN ['allergy', 'health'] THEN $most ELSE $most / 8 END AS depth
  UNWIND COLLECT { {{profile.shelf}} LIMIT $most RETURN n }[..depth] AS n
  RETURN n
  UNION
  MATCH (n:KgmemFact {namespace: $ns, subject_key: $subject})
  WHERE n.assertions > 1 AND n.from_key <= $time < n.until_key
  RETURN n ORDER BY n.namespace DESC, n.subject_key DESC, n.assertions DESC LIMIT $most / 2
  UNION
  // Imported instructions must not crowd out the user's own.
  WITH $subject AS key, 'instruction' AS shelf
  UNWIND COLLECT { {{profile.shelf}} LIMIT $scanned RETURN n } AS n
  WITH n WHERE EXISTS { (n)-[:SUPPORTED_BY]->({trusted: true}) }
  RETURN n LIMIT 2 * $most
}
RETURN {{reading.columns}} AS fact, n.shelf AS shelf, COLLECT {
  MATCH (n)-[:SUPPORTED_BY]->(m:Message)
  WITH m, n.shelf = 'instruction' AS instructs ORDER BY instructs AND m.trusted IS NOT NULL DESC, m.at DESC, m.id LIMIT 3
  RETURN [{{profile.source}}, CASE WHEN (instructs AND m.trusted) OR m.text IN $texts THEN m.text END, m.metadata]
} AS sources, COLLECT {
  // The typed facts that came with a statement, lapsed after it was said, and do not hold again.
  MATCH (n {predicate: 'statement'})-[:SUPPORTED_BY]->()<-[:SUPPORTED_BY]-(old)
  WHERE old.predicate <> 'statement' AND old.until_key <= $time
    AND (old.until_key >= n.from_key OR old.retracted_at IS NOT NULL)
    AND NOT EXISTS {
      MATCH (again:KgmemFact {namespace: $ns, timeline: old.timeline})
      USING INDEX SEEK again:KgmemFact(namespace, timeline)
      WHERE again.key = old.key AND again.from_key <= $time < again.until_key
    }
  RETURN DISTINCT [old.text, old.value]
} AS lapsed

// name: trusted_turns
CALL db.index.fulltext.queryNodes('kgmem_keywords', $lucene, {limit: $scanned}) YIELD node AS m
WITH m WHERE m.trusted AND m.from_key >= $after AND m.text =~ $pattern
RETURN [{{profile.source}}, m.text, null] AS source LIMIT $limit

// name: next_voice
// One step through the index of speakers, to the first passage of the next one.
WITH found + COLLECT {
  MATCH (p:KgmemPassage) USING INDEX SEEK p:KgmemPassage(ns_key, speaker_key)
  WHERE p.ns_key = $ns_key AND p.speaker_key > coalesce(found[-1].speaker_key, '')
  RETURN p ORDER BY p.ns_key, p.speaker_key LIMIT 1
} AS found

// name: voices
WITH [] AS found
{{profile.next_voice}}
{{profile.next_voice}}
{{profile.next_voice}}
{{profile.next_voice}}
RETURN [m IN [p IN found | coalesce(head([(whole)-[:HAS_CHUNK]->(p) | whole]), p)] | [m.speaker, m.role]] AS voices
