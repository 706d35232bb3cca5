"""One conversation's state: its lock, envelopes, queued tasks, questions, history and who may use it."""
