// name: lock
// Every write starts here. One lock a namespace keeps chains from forking and entities from deadlocking.
MERGE (n:KgmemNamespace {namespace: $ns})
ON CREATE SET n:Kgmem, n.id = $ns, n.epoch = randomUUID(), n.derived = $derived
SET n.writes = coalesce(n.writes, 0) + 1, n.restored = null
WITH n
MATCH (s:KgmemStore {id: 'store'})
RETURN n.writes AS writes, {{namespaces.settings_columns}} AS settings, s.generation AS generation,
  s.format_version AS format_version, {{namespaces.state_columns}} AS state

// name: settings_columns
n {.user_name, .stored_links, .aliases}

// name: state_columns
n {.epoch, .unfinished, .restoring, .restored}

// name: state
MATCH (n:KgmemNamespace {namespace: $ns})
RETURN {{namespaces.state_columns}} AS state

// name: reset
MATCH (n:KgmemNamespace {namespace: $ns})
SET n = {namespace: $ns, id: $ns, epoch: randomUUID(), writes: 0, derived: $derived}

// name: delete_unused
// The one write is that of this transaction.
MATCH (n:KgmemNamespace {namespace: $ns})
WHERE n.writes = 1
DELETE n

// name: hold
// Keeps writers out for as long as the transaction lasts, and changes nothing.
MATCH (n:KgmemNamespace {namespace: $ns})
SET n.writes = n.writes + 0
RETURN {{namespaces.state_columns}} AS state

// name: settings
MATCH (n:KgmemNamespace {namespace: $ns})
RETURN {{namespaces.settings_columns}} AS settings

// name: update
MATCH (n:KgmemNamespace {namespace: $ns})
SET n += $properties

// name: all
MATCH (n:KgmemNamespace)
RETURN n.namespace AS namespace ORDER BY namespace
