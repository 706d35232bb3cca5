"""Edits and deletions. Each takes effect on arrival, in one transaction, wherever the message's words are stored."""
