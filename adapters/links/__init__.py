"""The pages and documents behind pasted links."""
