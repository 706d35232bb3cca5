"""What keeps the bot running: taking events in, moving conversations on, and delivering posts."""
