// What was true at $date, as it is believed now. $date is ISO text: a time with its offset, or a day.
// As in the explorer, a day means its end, in UTC.
WITH datetime($date + CASE size($date) WHEN 10 THEN 'T23:59:59.999999Z' ELSE '' END) AS time
MATCH (f:KgmemItem:Fact {namespace: $namespace})
WHERE f.id IS NOT NULL AND f.retracted_at IS NULL
  AND (f.valid_from IS NULL OR f.valid_from <= time)
  AND (f.valid_to IS NULL OR time < f.valid_to)
RETURN f.subject AS subject, f.predicate AS predicate, f.value AS value,
  f.valid_from AS valid_from, f.valid_to AS valid_to, f.id AS id
ORDER BY subject, predicate, value
