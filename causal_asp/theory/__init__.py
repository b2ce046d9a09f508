"""The learners, reductions and conjecture of Michael, "Causal Learnability"."""
