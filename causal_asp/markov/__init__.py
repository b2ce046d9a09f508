"""Markov reward processes: exact values, conditional values and mediation."""
