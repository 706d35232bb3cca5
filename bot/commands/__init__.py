"""One file a command. Each declares a `COMMAND`, which `bot/registry.py` lists."""
