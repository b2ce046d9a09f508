"""Mediation within a time limit, for many events at once: the Bellman equations, a step at a time from the end.

This equals `mediate` on the chain that has a copy of each state for each step, without building that chain.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from causal_asp.compiled import float_kernel, map_threads
from causal_asp.errors import InputError
from causal_asp.markov.graph import Indices
from causal_asp.markov.numbers.balls import Floats
from causal_asp.markov.process import Process

LANES = 64
"""Events a pass. A constant, so that the loops over them compile to a few vector instructions."""
_TIE = 1e-12


@float_kernel
def _induct(
    successor: Indices,
    chance: Floats,
    reward: Floats,
    live: Indices,
    a: Floats,
    b: Floats,
    phi: Floats,
    horizon: int,
    values: Floats,
    table: Floats,
) -> None:
    """Fill in, for the `live` states and the last two steps, V; and V∞ and U1 under a, then V∞ and W under b.

    An empty `b` is the best reply.
    """
    _, actions, outcomes = successor.shape
    table = table.reshape(2, len(successor), 4, LANES)
    sums, option = np.empty((4, LANES)), np.empty((2, LANES))
    for step in range(horizon):
        now, later = np.uint64(step & 1), np.uint64(~step & 1)
        for state in live.view(np.uint64):
            value = 0.0
            for lane in range(LANES):
                sums[0, lane] = sums[1, lane] = sums[3, lane] = 0.0
                sums[2, lane] = 0.0 if len(b) else -1.0
            for action in range(actions):
                for lane in range(LANES):
                    option[0, lane] = option[1, lane] = 0.0
                for outcome in range(outcomes):
                    p, r = chance[state, action, outcome], reward[state, action, outcome]
                    weight, target = a[state, action] * p, np.uint64(successor[state, action, outcome])
                    value += weight * (r + values[later, target])
                    for lane in range(LANES):
                        sums[0, lane] += weight * table[later, target, 0, lane]
                        sums[1, lane] += weight * (table[later, target, 0, lane] * r + table[later, target, 1, lane])
                        option[0, lane] += p * table[later, target, 2, lane]
                        option[1, lane] += p * (r + table[later, target, 3, lane])
                if len(b):
                    weight = b[state, action]
                    for lane in range(LANES):
                        sums[2, lane] += weight * option[0, lane]
                        sums[3, lane] += weight * option[1, lane]
                else:
                    for lane in range(LANES):
                        lead = option[0, lane] - sums[2, lane]
                        better = (lead > _TIE) | ((lead >= -_TIE) & (option[1, lane] > sums[3, lane]))
                        sums[2, lane] = option[0, lane] if better else sums[2, lane]
                        sums[3, lane] = option[1, lane] if better else sums[3, lane]
            values[now, state] = value
            for row in range(4):
                if_now = value if row % 2 else 1.0
                for lane in range(LANES):
                    table[now, state, row, lane] = sums[row, lane] + phi[state, lane] * (if_now - sums[row, lane])


def _separate_parts(process: Process) -> list[Indices]:
    """Live states that never lead to each other, such as those of two layouts, are taken apart to stay in the cache."""
    sources, targets = np.broadcast_arrays(np.arange(len(process))[:, None, None], process.successor)
    linked = (process.chance > 0) & ~process.ended[targets]
    graph = coo_array((np.ones(linked.sum()), (sources[linked], targets[linked])), shape=(len(process),) * 2)
    live = np.flatnonzero(~process.ended)
    labels = connected_components(graph, directed=False)[1][live]
    return np.split(live[np.argsort(labels, kind="stable")], np.flatnonzero(np.diff(np.sort(labels))) + 1)


def mediate_events(
    process: Process, a: Any, b: Any, events: Any, jobs: int | None = None
) -> list[dict[str, float | None]]:
    """For each column of Φ in `events`, the quantities of `mediate`, undiscounted, and None where undefined.

    If `b` is None, it is the policy that makes each event likeliest and, of those, earns most.
    """
    events = np.asarray(events).reshape(len(process), -1)
    if not ((events >= 0) & (events <= 1)).all():
        raise InputError("Φ must be between 0 and 1 in every state")
    tables = process.successor, process.chance, process.reward
    first_policy, parts, last = process.policy(a), _separate_parts(process), ~process.horizon & 1
    second = np.zeros((0, 0)) if b is None else process.policy(b)

    def judge(first: int) -> list[dict[str, float | None]]:
        phi = np.zeros((len(process), LANES))
        phi[:, : events.shape[1] - first] = events[:, first : first + LANES]
        values, table = np.zeros((2, len(process))), np.zeros((2, len(process), 4, LANES))
        for live in parts:
            _induct(*tables, live, first_policy, second, phi, process.horizon, values, table)
        value, others = values[last], table[last]
        return [
            quantities(float(process.start @ value), *column)
            for column in np.tensordot(process.start, others, 1).T[: events.shape[1] - first].tolist()
        ]

    return [found for block in map_threads(judge, range(0, events.shape[1], LANES), jobs) for found in block]


def quantities(
    return_a: float, event_a: float, joint: float, event_b: float, return_b: float
) -> dict[str, float | None]:
    """`joint` is E[Y Z | a]."""
    given = joint / event_a if event_a > 1e-12 else None
    without = (return_a - joint) / (1 - event_a) if event_a < 1 - 1e-12 else None
    contrast = None if given is None or without is None else given - without
    nie = None if contrast is None else contrast * (event_b - event_a)
    return {
        "nie": nie,
        "gain": return_b - return_a,
        "direct": None if nie is None else return_b - return_a - nie,
        "baseline_return": return_a,
        "return_b": return_b,
        "event_a": event_a,
        "event_b": event_b,
        "return_with_event": given,
        "return_without_event": without,
        "contrast": contrast,
    }
