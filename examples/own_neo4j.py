"""Use your own Neo4j or Aura, and read kgmem's graph with your own Cypher.

NEO4J_URI=neo4j+s://ID.databases.neo4j.io NEO4J_PASSWORD=... python examples/own_neo4j.py

With those variables set, a plain `Memory()` connects there too. This script shares its own driver.
"""

import os
import sys

import neo4j

from kgmem import Memory

uri = os.environ.get("NEO4J_URI") or sys.exit(__doc__)
auth = (os.environ.get("NEO4J_USERNAME", "neo4j"), os.environ["NEO4J_PASSWORD"])
database = os.environ.get("NEO4J_DATABASE")

with (
    neo4j.GraphDatabase.driver(uri, auth=auth, telemetry_disabled=True) as driver,
    Memory("example-own-neo4j", driver=driver, database=database) as memory,
):
    memory.add({"id": "m1", "role": "user", "content": "I met Wout in Ghent."}, session_id="chat")
    status = memory.status()
    print(f"Neo4j {status.server['version']}:", "healthy" if status.ok else status.problems)

    rows = driver.execute_query(
        "MATCH (:KgmemItem {namespace: $namespace, id: 'm1'})-[:MENTIONS]->(e) RETURN e.name AS name",
        namespace=memory.namespace,
        database_=database,
    ).records
    print("Mentions:", ", ".join(sorted(row["name"] for row in rows)))
