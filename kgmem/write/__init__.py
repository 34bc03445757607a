"""The one write path: `add`, imports, and the work that follows a commit."""
