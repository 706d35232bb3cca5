"""The real process beside its baselines, against the loopback servers. See benchmarks/README.md."""
