"""Text with no model: terms, dates, names, chunks and tokens."""
