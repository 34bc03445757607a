"""Labelled questions, metrics and saved runs, behind `kgmem eval`."""
