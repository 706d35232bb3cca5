"""The team's repositories, read through the git command."""
