"""The method of Herlau, "Causal variables from reinforcement learning using generalized Bellman equations"."""
