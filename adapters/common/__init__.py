"""What the Discord and Slack adapters both need, apart from Markdown."""
