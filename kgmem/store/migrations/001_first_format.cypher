// A migration may be run by several clients at once, and again after a crash, so each statement can be repeated.

// name: store
CREATE CONSTRAINT kgmem_store IF NOT EXISTS FOR (n:KgmemStore) REQUIRE n.id IS UNIQUE

// name: namespace
CREATE CONSTRAINT kgmem_namespace IF NOT EXISTS FOR (n:KgmemNamespace) REQUIRE n.namespace IS UNIQUE

// name: session
CREATE CONSTRAINT kgmem_session IF NOT EXISTS FOR (n:KgmemSession) REQUIRE (n.namespace, n.id) IS UNIQUE

// name: item
CREATE CONSTRAINT kgmem_item IF NOT EXISTS FOR (n:KgmemItem) REQUIRE (n.namespace, n.id) IS UNIQUE

// name: entity
CREATE CONSTRAINT kgmem_entity IF NOT EXISTS FOR (n:KgmemEntity) REQUIRE (n.namespace, n.id) IS UNIQUE

// name: event
CREATE CONSTRAINT kgmem_event IF NOT EXISTS FOR (n:KgmemEvent) REQUIRE (n.namespace, n.id) IS UNIQUE

// name: predicate
CREATE CONSTRAINT kgmem_predicate IF NOT EXISTS FOR (n:KgmemPredicate) REQUIRE (n.namespace, n.id) IS UNIQUE

// name: tombstone
CREATE CONSTRAINT kgmem_tombstone IF NOT EXISTS FOR (n:KgmemTombstone) REQUIRE (n.namespace, n.id) IS UNIQUE

// name: message_order
CREATE INDEX kgmem_message_order IF NOT EXISTS FOR (n:KgmemMessage) ON (n.namespace, n.session_id, n.position)

// name: speaker
CREATE INDEX kgmem_speaker IF NOT EXISTS FOR (n:KgmemPassage) ON (n.ns_key, n.speaker_key)

// name: document_source
CREATE INDEX kgmem_document_source IF NOT EXISTS FOR (n:KgmemDocument) ON (n.namespace, n.source)

// name: fact_timeline
CREATE INDEX kgmem_fact_timeline IF NOT EXISTS FOR (n:KgmemFact) ON (n.namespace, n.timeline)

// name: event_key
CREATE INDEX kgmem_event_key IF NOT EXISTS FOR (n:KgmemEvent) ON (n.namespace, n.key)

// name: event_heir
CREATE INDEX kgmem_event_heir IF NOT EXISTS FOR (n:KgmemEvent) ON (n.namespace, n.heir_to)

// name: unembedded
CREATE INDEX kgmem_unembedded IF NOT EXISTS FOR (n:KgmemUnembedded) ON (n.namespace)

// name: unread
CREATE INDEX kgmem_unread IF NOT EXISTS FOR (n:KgmemUnread) ON (n.namespace, n.session_id)

// name: unlinked
CREATE INDEX kgmem_unlinked IF NOT EXISTS FOR (n:KgmemUnlinked) ON (n.namespace)

// name: keywords
// Terms are made in Python, so the analyzer only splits them.
CREATE FULLTEXT INDEX kgmem_keywords IF NOT EXISTS FOR (n:KgmemPassage) ON EACH [n.terms, n.tags, n.day]
OPTIONS {indexConfig: {`fulltext.analyzer`: 'whitespace'}}
