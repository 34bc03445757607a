"""Prompt text that is put together for an application: a person's profile, and a turn's context.

`profile` groups and ranks facts, and `instructions` decides which stand and which to trust. `standing` reads
both from the store, and `layout` fits them into a budget. `turns` reads what the caller passed, `gate`
decides whether anything in memory bears on it, and `run` joins the parts.
"""
