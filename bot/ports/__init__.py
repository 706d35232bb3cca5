"""What the core needs from the world: a chat platform, a model and evidence."""
