"""Ordinary conversation: when to answer, the neutral draft, and a soul's voice around it."""
