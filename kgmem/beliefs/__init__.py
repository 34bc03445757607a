"""Facts, derived from append-only events: timelines, the ledger, assertions and queries."""
