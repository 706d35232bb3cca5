"""A loopback Slack: the Web API and Socket Mode, with their documented limits."""
