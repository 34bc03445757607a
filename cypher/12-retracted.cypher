// What $namespace once believed and has taken back, and why, the latest first.
MATCH (f:KgmemItem:Fact {namespace: $namespace})
WHERE f.id IS NOT NULL AND f.retracted_at IS NOT NULL
RETURN f.text AS belief, f.reason AS reason, f.asserted_at AS asserted_at, f.retracted_at AS retracted_at, f.id AS id
ORDER BY retracted_at DESC
