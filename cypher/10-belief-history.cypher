// Every value that $subject's $predicate has had, oldest first, each with the words that it rests on.
MATCH (f:KgmemItem:Fact {namespace: $namespace})
WHERE f.id IS NOT NULL AND toLower(f.subject) = toLower($subject) AND f.predicate = $predicate
RETURN f.value AS value, f.valid_from AS valid_from, f.valid_to AS valid_to,
  f.retracted_at AS retracted_at, f.reason AS reason,
  COLLECT { MATCH (f)-[:SUPPORTED_BY]->(source) RETURN source.text ORDER BY source.at LIMIT 10 } AS evidence
ORDER BY valid_from IS NOT NULL, valid_from, f.asserted_at
