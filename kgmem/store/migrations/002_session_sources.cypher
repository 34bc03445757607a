// name: session_source
CREATE INDEX kgmem_session_source IF NOT EXISTS FOR (n:KgmemSession) ON (n.namespace, n.source, n.id)

// name: fact_shelf
CREATE INDEX kgmem_fact_shelf IF NOT EXISTS FOR (n:KgmemFact) ON (n.namespace, n.subject_key, n.shelf, n.from_key)

// name: fact_repeats
CREATE INDEX kgmem_fact_repeats IF NOT EXISTS FOR (n:KgmemFact) ON (n.namespace, n.subject_key, n.assertions)

// name: shelve_facts
// The first format has typed facts only, so their predicates decide. See profile.shelf_of.
MATCH (n:KgmemFact)-[:ABOUT {role: 'subject'}]->(subject) WHERE n.shelf IS NULL
SET n.subject_key = subject.id, n.shelf = CASE
  WHEN n.predicate =~ '(?i).*(allerg|intoleran).*' THEN 'allergy'
  WHEN n.predicate =~ '(?i)diet|takes|.*(medic|health|condition|diagnos|illness|suffer).*' THEN 'health'
  WHEN n.predicate IN ['name', 'lives_in', 'works_as', 'works_at', 'age', 'born_on', 'from', 'studies_at', 'speaks',
    'married_to', 'partner_of', 'has_child', 'has_parent', 'has_sibling', 'has_pet'] THEN 'core'
  ELSE 'lasting'
END

// name: fact_place
CREATE INDEX kgmem_fact_place IF NOT EXISTS FOR (n:KgmemFact) ON (n.namespace, n.place)

// name: entity_name
CREATE INDEX kgmem_entity_name IF NOT EXISTS FOR (n:KgmemEntity) ON (n.namespace, n.name)

// name: api_key
CREATE CONSTRAINT kgmem_api_key IF NOT EXISTS FOR (n:KgmemApiKey) REQUIRE n.id IS UNIQUE

// name: fact_period
CREATE INDEX kgmem_fact_period IF NOT EXISTS FOR (n:KgmemFact) ON (n.namespace, n.from_key, n.until_key)
