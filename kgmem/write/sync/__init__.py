"""An import: a pure comparison of what came in with what is stored, then its commit."""
