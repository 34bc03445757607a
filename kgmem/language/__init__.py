"""Text in; words, dates, names, vectors and replies out. Nothing here knows the database."""
