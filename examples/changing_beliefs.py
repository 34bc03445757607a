"""A belief is found, replaced, asked about as of a date, and a wrong one retracted. No LLM is used."""

from kgmem import Memory

with Memory("example-beliefs") as memory:
    memory.forget(everything=True)  # so that each run starts afresh
    memory.configure(user_name="Maya")

    # The time of the event decides what replaces what, not the order of these calls.
    memory.add("I moved to Ghent.", session_id="june", at="2025-06-08")
    memory.add("I live in Porto.", session_id="january", at="2025-01-12")

    [home] = memory.facts("Maya", predicate="lives_in")
    [earlier] = memory.facts("Maya", predicate="lives_in", as_of="2025-03-01")
    print(f"Now: {home.value}. In March: {earlier.value}.")

    # A retraction says that it never was true, so what it had replaced is believed again.
    mistake = memory.assert_fact("Maya", "lives_in", "Antwerp", valid_from="2025-09-01")
    memory.retract(mistake.id, reason="She only had an interview there.")

    for fact in memory.history(home.id):
        why = fact.reason if fact.retracted_at else memory.get(fact.sources[0]).text
        state = "retracted" if fact.retracted_at else "replaced" if fact.valid_to else "current"
        print(f"{fact.valid_from:%Y-%m-%d}  {fact.value}, {state}: {why}")
