// name: add_keys
// A key that is there keeps its record, but for a revocation: no restore brings a revoked key back.
UNWIND $keys AS key
MERGE (k:KgmemApiKey {id: key.id})
ON CREATE SET k:Kgmem, k += key
SET k.revoked_at = coalesce(k.revoked_at, key.revoked_at)

// name: key
MATCH (k:KgmemApiKey {id: $id})
RETURN properties(k) AS key

// name: keys
MATCH (k:KgmemApiKey)
RETURN properties(k) AS key ORDER BY k.created_at, k.id

// name: unclaimed
MATCH (m:KgmemUnread)
WHERE m.namespace IS NOT NULL AND m.session_id IS NOT NULL
WITH DISTINCT m.namespace AS namespace, m.session_id AS id
MATCH (s:KgmemSession {namespace: namespace, id: id}), (n:KgmemNamespace {namespace: namespace})
WHERE n.unfinished IS NULL AND coalesce(s.claimed_until, 0) <= timestamp()
RETURN namespace, id LIMIT $limit

// name: claim
// The first SET takes the node's lock, so that of two workers the second sees the first one's claim.
MATCH (s:KgmemSession {namespace: $ns, id: $id})
SET s.failed_readings = coalesce(s.failed_readings, 0)
WITH s WHERE s.claimed_by = $holder OR coalesce(s.claimed_until, 0) <= timestamp()
SET s.claimed_by = $holder, s.claimed_until = timestamp() + $milliseconds
RETURN s.failed_readings AS failures

// name: release
MATCH (s:KgmemSession {namespace: $ns, id: $id})
WHERE s.claimed_by = $holder
SET s.claimed_by = null, s.claimed_until = timestamp() + $milliseconds, s.failed_readings = $failures
