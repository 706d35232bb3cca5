"""Measures the product's claims on the configured model, through the product's own prompts and calls."""
