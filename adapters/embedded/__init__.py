"""A small open model on this machine, for when there is no API key."""
