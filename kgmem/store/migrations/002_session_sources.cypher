// name: session_source
CREATE INDEX kgmem_session_source IF NOT EXISTS FOR (n:KgmemSession) ON (n.namespace, n.source, n.id)
