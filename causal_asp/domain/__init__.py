"""Domains, observations and the bit-parallel stepper."""
