"""What each area enters in the registry."""
