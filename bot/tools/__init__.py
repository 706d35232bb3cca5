"""What a model may read. Each tool notes in the ledger exactly what it showed."""
