// The 25 latest items that contain every one of $words, in any case. It reads the whole namespace.
WITH [word IN split(toLower($words), ' ') WHERE word <> ''] AS words
MATCH (n:KgmemItem {namespace: $namespace})
WHERE n.id IS NOT NULL AND size(words) > 0 AND all(word IN words WHERE toLower(n.text) CONTAINS word)
RETURN n.id AS id, n.at AS at, n.text AS text
ORDER BY coalesce(n.at, n.valid_from, n.recorded_at) DESC
LIMIT 25
