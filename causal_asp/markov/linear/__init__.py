"""Solving x = b + A x, where A is substochastic and I - A is invertible."""
