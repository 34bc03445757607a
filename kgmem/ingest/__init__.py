"""The write path: adding, importing, believing, forgetting, restoring and re-embedding."""
