// What people asked of their assistant. Only a trusted one can stand outside a prompt's fence, until a later one reverses it.
MATCH (f:KgmemFact {namespace: $namespace})
WHERE f.timeline IS NOT NULL AND f.fact_kind = 'instruction' AND f.retracted_at IS NULL AND f.valid_to IS NULL
RETURN f.subject AS speaker, f.text AS instruction, EXISTS { (f)-[:SUPPORTED_BY]->({trusted: true}) } AS trusted,
  f.valid_from AS said, f.id AS id
ORDER BY said DESC
