"""Random chains, and answers that share nothing with the solver."""

from fractions import Fraction

import numpy as np
from flint import fmpq, fmpq_mat


def random_rows(seed, size, degree=3, acyclic=False, largest_weight=5):
    """`{state: {successor: (probability, reward)}}`. State `size` ends the episode, and every state can reach it."""
    random, rows = np.random.default_rng(seed), {}
    for state in range(size):
        others = random.integers(state + 1 if acyclic else 0, size + 1, degree - 1).tolist()
        weights = {target: int(random.integers(1, largest_weight + 1)) for target in [state + 1, *others]}
        total = sum(weights.values())
        rows[state] = {t: (Fraction(w, total), int(random.integers(-2, 4))) for t, w in weights.items()}
    return rows


def dense_values(rows, discount=1):
    size, discount = len(rows), fmpq(*Fraction(discount).as_integer_ratio())
    matrix, right = fmpq_mat(size, size), fmpq_mat(size, 1)
    for state, row in rows.items():
        matrix[state, state] = 1
        for target, (probability, reward) in row.items():
            right[state, 0] += fmpq(*(probability * reward).as_integer_ratio())
            if target < size:
                matrix[state, target] -= discount * fmpq(*probability.as_integer_ratio())
    return [Fraction(int(value.p), int(value.q)) for value in matrix.solve(right).entries()] + [0]


def outcomes(state, phi, discount, before_event, after_event, happened=False):
    """Every path of an acyclic chain, with every toss of the event's coin, as (probability, return, event)."""
    if state not in after_event:
        yield Fraction(1), 0, happened
        return
    chance = 1 if happened else phi.get(state, 0)
    for now, weight in ((True, chance), (False, 1 - chance)):
        for target, (probability, reward) in (after_event if now else before_event)[state].items() if weight else ():
            for rest, later, event in outcomes(target, phi, discount, before_event, after_event, now):
                yield weight * probability * rest, reward + discount * later, event


def conditionals(paths):
    """E[Y], P(Z=1), E[Y|Z=1], E[Y|Z=0]."""

    def mean(events):
        mass = sum(p for p, _, z in paths if z in events)
        return sum(p * y for p, y, z in paths if z in events) / mass if mass else None

    return mean([False, True]), sum(p for p, _, z in paths if z), mean([True]), mean([False])
