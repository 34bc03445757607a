"""An import. `incoming` is what came in and `stored` what is there; `compare` gives the changes between
the two, with no I/O, and `commit` writes them. `importing` takes a source through those steps in batches.
"""
