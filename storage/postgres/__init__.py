"""The cluster's database."""
