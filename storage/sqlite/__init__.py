"""The default database: one file, written by one process."""
