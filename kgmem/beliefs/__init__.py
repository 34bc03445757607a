"""What may be believed: events, the timelines that turn them into facts, and the extractors."""
