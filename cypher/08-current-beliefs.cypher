// What $namespace holds to be true now. A period includes its start and not its end, and null is an open end.
MATCH (f:KgmemItem:Fact {namespace: $namespace})
WHERE f.id IS NOT NULL AND f.retracted_at IS NULL
  AND (f.valid_from IS NULL OR f.valid_from <= datetime())
  AND (f.valid_to IS NULL OR datetime() < f.valid_to)
RETURN f.subject AS subject, f.predicate AS predicate, f.value AS value, f.valid_from AS since,
  f.confidence AS confidence, f.id AS id
ORDER BY subject, predicate, value
