"""Import a ChatGPT or Claude.ai export zip as downloaded, or any file or folder that kgmem reads.

python examples/import_history.py ~/Downloads/export.zip "What did I decide about the kitchen?"
"""

import sys

from kgmem import KgmemError, Memory

if len(sys.argv) != 3:
    sys.exit(__doc__)
path, question = sys.argv[1:]

with Memory("example-history") as memory:
    try:
        report = memory.ingest(path)  # next month's export adds only what is new
    except KgmemError as error:
        sys.exit(str(error))
    print(f"Stored {len(report.ids)}, skipped {report.skipped}, masked {report.masked} secrets.")
    for problem in report.rejected:
        print("Rejected:", problem)

    for session in memory.sessions(limit=5):
        print(f"{session.title or session.id} ({session.message_count} messages)")

    print(memory.recall(question).context(max_tokens=500))
