// The 25 passages that match $words best in the full-text index. It reads kgmem's bookkeeping.
// The index holds lower-case stems with no accents, so write `lesson` for "lessons" and `studi` for "studying".
MATCH (one:KgmemItem:KgmemPassage {namespace: $namespace})
WHERE one.id IS NOT NULL
WITH one.ns_key AS key LIMIT 1
// Quoted, a word is never read as search syntax.
WITH key, reduce(
  quoted = '""', word IN split(toLower($words), ' ') | quoted + ' "' + replace(replace(word, '\\', ''), '"', '') + '"'
) AS quoted
CALL db.index.fulltext.queryNodes('kgmem_keywords', '+tags:' + key + '^0 +terms:(' + quoted + ')', {limit: 25})
YIELD node, score
WHERE score > 0
RETURN node.item_id AS id, round(score, 2) AS score, node.text AS text
