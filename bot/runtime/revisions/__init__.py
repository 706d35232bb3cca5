"""Edits and deletions. Each takes effect on arrival, wherever the message's words are stored."""
