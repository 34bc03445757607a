"""One client, a private memory for each customer, and one handbook that all of them can read."""

from kgmem import Document, Memory

with Memory("example-handbook") as handbook:
    handbook.ingest(
        [
            Document(id="returns", title="Returns", text="Unworn boots can be returned within 60 days."),
            Document(id="care", title="Care", text="Wax leather boots twice a year, away from radiators."),
        ]
    )

    # A handle costs no I/O, so make one for each request. Nothing written through it reaches the handbook.
    ana = handbook.for_namespace("example-ana", shared=[handbook.namespace])
    bo = handbook.for_namespace("example-bo", shared=[handbook.namespace])

    # With an id, running this again adds nothing.
    ana.add({"id": "a1", "role": "user", "content": "My boots are too small, order 1142."}, session_id="help")
    bo.add({"id": "b1", "role": "user", "content": "My boots got soaked, order 2207."}, session_id="help")

    for customer in (ana, bo):
        print(customer.namespace)
        for hit in customer.recall("Can I return my boots?", limit=3):
            print(f"  {hit.kind} from {hit.namespace}: {hit.text}")
