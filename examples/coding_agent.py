"""Memory for a coding agent: fixes found by error code or identifier, and decisions that change.

To start from your own history, ingest Claude Code's logs: kgmem ingest ~/.claude/projects
"""

from kgmem import Memory

FIXES = [
    ("billing", "The importer died with ERR_DATUM_42. Raising max_retry_count in src/config.py fixed it."),
    ("billing", "test_invoice_totals is flaky when the clock passes midnight; freeze the time."),
    ("website", "The upload form needs a retry button, because the CDN drops large files."),
]

with Memory("example-coding") as memory:
    memory.forget(everything=True)  # so that each run starts afresh
    for repository, text in FIXES:
        turn = {"role": "assistant", "content": text}
        memory.add(turn, session_id=f"{repository}-debugging", metadata={"repository": repository})

    # `retry` finds max_retry_count, and `where` keeps the other repository out.
    for query in ("ERR_DATUM_42", "retry"):
        best = memory.recall(query, where={"repository": "billing"})[0]
        print(f"{query}: {best.text}")

    # A predicate of your own that holds one value: the later decision replaces the earlier.
    memory.assert_fact("billing", "database", "SQLite", valid_from="2025-01-10", exclusive=True)
    memory.assert_fact("billing", "database", "Postgres", valid_from="2025-04-02")
    print(memory.profile("billing"))  # for the top of the agent's prompt
