"""The terminal as a chat platform: interactive on a TTY, plain text in a pipe."""
