"""The team's record: decisions, notes, recall, reviews and the watch."""
