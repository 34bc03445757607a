"""Messages in, claims out."""
