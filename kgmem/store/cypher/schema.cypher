// name: server
CALL dbms.components() YIELD name, versions
WHERE name = 'Neo4j Kernel'
RETURN versions[0] AS version

// name: state
MATCH (s:KgmemStore {id: 'store'})
RETURN properties(s) AS state

// name: create
MERGE (s:KgmemStore {id: 'store'})
ON CREATE SET s:Kgmem, s += $state

// name: migrated
MATCH (s:KgmemStore {id: 'store'})
SET s.format_version = $version, s.migrations = $migrations

// name: update
MATCH (s:KgmemStore {id: 'store'})
SET s += $state

// name: create_vector_index
CYPHER 25 CREATE VECTOR INDEX kgmem_vector_{{generation}} IF NOT EXISTS
FOR (n:KgmemPassage) ON n.vector_{{generation}}
WITH [n.ns_key, n.kind, n.session_key, n.speaker_key, n.from_key, n.until_key]
OPTIONS {indexConfig: {
  `vector.dimensions`: {{dimensions}}, `vector.similarity_function`: 'cosine', `vector.quantization.type`: 'none'
}}

// name: drop_vector_index
DROP INDEX kgmem_vector_{{generation}} IF EXISTS

// name: indexes
SHOW INDEXES YIELD name, state, populationPercent
WHERE name STARTS WITH 'kgmem_'
RETURN name, state, coalesce(populationPercent, 0.0) AS percent
