// What people said of themselves, in their own words: the lasting first.
MATCH (f:KgmemFact {namespace: $namespace})
WHERE f.timeline IS NOT NULL AND f.predicate = 'statement' AND f.retracted_at IS NULL AND f.valid_to IS NULL
RETURN f.subject AS speaker, f.text AS statement, f.fact_kind AS kind, round(f.lasting, 2) AS lasting,
  f.valid_from AS said, f.id AS id
ORDER BY lasting DESC, said DESC
