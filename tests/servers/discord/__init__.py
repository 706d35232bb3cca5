"""A loopback Discord: REST and gateway, with the documented limits. Start from `server.DiscordServer`."""
