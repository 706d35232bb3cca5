"""Discord, through discord.py. `chat.Discord` is the adapter; `checks` serves setup and doctor."""
