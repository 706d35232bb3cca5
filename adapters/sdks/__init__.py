"""What the adapters for Claude and for OpenAI-style servers have in common."""
