"""What follows from a domain."""
