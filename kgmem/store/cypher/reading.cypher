// name: kind
CASE WHEN n:Message THEN 'message' WHEN n:Fact THEN 'fact' WHEN n:Summary THEN 'summary' ELSE 'document' END

// name: columns
// What rows.to_item reads, of the node n. Returning the node itself would send its vector too.
n {
  .id, .text, .title, .role, .speaker, .session_id, .position, .at, .utc_offset, .recorded_at, .source, .metadata,
  .tool_calls, .tool_call_id, .digest, .subject, .predicate, .value, .confidence, .sources, .valid_from, .valid_to,
  .asserted_at, .retracted_at, .reason, .fact_kind, .lasting,
  kind: {{reading.kind}},
  superseded_by: head([(n)<-[:SUPERSEDES]-(newer) | newer.id]),
  updated_by: head([(n)<-[:UPDATES]-(later) | later.id])
}

// name: message_columns
n {.id, .text, .role, .speaker, .session_id, .position, .at, .utc_offset, .metadata, .tool_calls, .tool_call_id, .digest}

// name: item
MATCH (n:KgmemItem {namespace: $ns, id: $id})
RETURN {{reading.columns}} AS item

// name: ids_from
MATCH (n:KgmemItem {namespace: $ns})
WHERE n.id STARTS WITH $start
RETURN n.id

// name: entity
MATCH (e:KgmemEntity {namespace: $ns, id: $id})
RETURN e.id AS id, e.name AS name, e.type AS type

// name: before
MATCH (n:KgmemMessage {namespace: $ns, session_id: $session_id})
WHERE n.position < $position
WITH n ORDER BY n.namespace DESC, n.session_id DESC, n.position DESC LIMIT $limit
RETURN {{reading.message_columns}} AS message

// name: after
MATCH (n:KgmemMessage {namespace: $ns, session_id: $session_id})
WHERE n.position > $position
WITH n ORDER BY n.namespace, n.session_id, n.position LIMIT $limit
RETURN {{reading.message_columns}} AS message

// name: speech_after
MATCH (n:KgmemMessage {namespace: $ns, session_id: $session_id})
WHERE n.position > $position
WITH n ORDER BY n.namespace, n.session_id, n.position LIMIT $limit
WITH n WHERE n.role IN ['user', 'assistant'] AND n.text <> ''
RETURN n.position AS position, {{reading.message_columns}} AS message
ORDER BY position

// name: latest
MATCH (n:KgmemMessage {namespace: $ns})
WHERE n.session_id IS NOT NULL AND n.position IS NOT NULL
WITH n ORDER BY coalesce(n.at, n.recorded_at) DESC, n.session_id DESC, n.position DESC LIMIT $limit
RETURN {{reading.message_columns}} AS message

// name: sessions
OPTIONAL MATCH (last:KgmemSession {namespace: $ns, id: coalesce($after_id, '')})
WITH coalesce(last.at, last.recorded_at, $before) AS before
MATCH (s:KgmemSession {namespace: $ns})
WHERE s.id IS NOT NULL
WITH s, before, coalesce(s.at, s.recorded_at) AS time
WHERE time < before OR (time = before AND s.id < $after_id)
WITH s ORDER BY time DESC, s.id DESC LIMIT $limit
RETURN properties(s) AS session

// name: documents
MATCH (n:KgmemDocument {namespace: $ns})
WHERE n.source IS NOT NULL
WITH n ORDER BY n.recorded_at, n.id
RETURN {{reading.columns}} AS document

// name: neighbours
CALL () {
  MATCH (n:KgmemItem {namespace: $ns, id: $id}) RETURN n, 0 AS preference
  UNION ALL MATCH (n:KgmemEntity {namespace: $ns, id: $id}) RETURN n, 1 AS preference
  UNION ALL MATCH (n:KgmemSession {namespace: $ns, id: $id}) RETURN n, 2 AS preference
}
WITH n ORDER BY preference LIMIT 1
RETURN COLLECT {
  MATCH (n)-[r:HAS_MESSAGE|NEXT|MENTIONS|ABOUT|SUPPORTED_BY|SUPERSEDES|UPDATES|SUMMARIZES|SIMILAR_TO]-(o)
  // Beliefs and structure come before a hub's many mentions, of which the newest come first.
  WITH n, r, o ORDER BY type(r) IN ['MENTIONS', 'HAS_MESSAGE', 'SIMILAR_TO'] AND o:KgmemItem, type(r), o.at DESC, o.position, o.id
  LIMIT $limit
  RETURN {
    id: o.id, text: coalesce(o.text, o.name, o.title, o.id), relationship: type(r), outgoing: startNode(r) = n,
    kind: CASE
      WHEN o:Message THEN 'message' WHEN o:Fact THEN 'fact' WHEN o:Summary THEN 'summary'
      WHEN o:Document THEN 'document' WHEN o:Entity THEN 'entity' ELSE 'session'
    END
  }
} AS neighbours
