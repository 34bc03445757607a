// Every namespace in the database, with its size. Takes no parameter.
MATCH (n:KgmemItem)
RETURN n.namespace AS namespace,
  count(CASE WHEN n:Message THEN 1 END) AS messages,
  count(CASE WHEN n:Document THEN 1 END) AS documents,
  count(CASE WHEN n:Fact THEN 1 END) AS facts
ORDER BY namespace
