"""Calling a model: what it costs, when to try again, and the loop that lets it use tools."""
