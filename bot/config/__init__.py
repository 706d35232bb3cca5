"""Settings, logs, errors, and how long to wait before another try."""
