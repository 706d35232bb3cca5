"""Attached files, as something that a model can read."""
