"""The embedders, the LLM and spaCy."""
