"""The real process under kills and faults, judged by what the servers saw. See docs/guarantees.md."""
