"""The learning scenarios: what each side is given, and what it is tested on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

import causal_asp as ca

TEST_STATES = 2000


@dataclass
class Trial:
    data: ca.Observations
    tree_data: ca.Observations
    test: ca.Observations
    options: dict[str, Any] = field(default_factory=dict)
    prunings: tuple[float, ...] = (0.0,)


@dataclass(frozen=True)
class Scenario:
    make: Callable[[ca.Domain, np.random.Generator], Trial]
    most_fluents: int
    target: float


def fit_trees(data: ca.Observations, pruning: float = 0.0) -> list[DecisionTreeClassifier]:
    before = data.before.astype(np.float32)
    return [DecisionTreeClassifier(random_state=0, ccp_alpha=pruning).fit(before, column) for column in data.after.T]


def tree_wrong(trial: Trial, pruning: float) -> float:
    before = trial.test.before.astype(np.float32)
    predicted = np.column_stack([tree.predict(before) for tree in fit_trees(trial.tree_data, pruning)])
    return float((predicted != trial.test.after).any(axis=1).mean())


def plain(count: int, world: ca.Domain, random: np.random.Generator, gap: int = 1) -> Trial:
    data = ca.sample(world, count, gap, seed=random)
    return Trial(data, data, ca.sample(world, TEST_STATES, gap, seed=random))


SCENARIOS = {
    "clean-100": Scenario(partial(plain, 100), 200, 0.7),
    "clean-300": Scenario(partial(plain, 300), 200, 0.5),
    "clean-1000": Scenario(partial(plain, 1000), 200, 0.25),
}
