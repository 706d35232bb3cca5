"""The real process under kills and faults, judged by what the servers saw. See benchmarks/README.md."""
