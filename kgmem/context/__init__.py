"""Prompt text that is put together for an application."""
