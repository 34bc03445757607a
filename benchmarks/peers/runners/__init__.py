"""One module a system. Each has `running(job)`, which yields a `Runner` and removes what it stored."""
