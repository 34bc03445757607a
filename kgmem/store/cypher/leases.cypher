// name: transactions
SHOW TRANSACTIONS YIELD transactionId, metaData, status, currentQuery, elapsedTime, resourceInformation
RETURN transactionId AS id, metaData AS metadata, status, coalesce(currentQuery, '') <> '' AS has_statement,
  coalesce(elapsedTime.milliseconds, 0) / 1000.0 AS seconds,
  coalesce(resourceInformation.waitTimeMillis, 0) / 1000.0 AS blocked_seconds

// name: terminate
TERMINATE TRANSACTIONS $ids
