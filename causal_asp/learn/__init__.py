"""Learning laws from observations."""
