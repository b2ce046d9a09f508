"""`learn`: from observations to laws."""

from __future__ import annotations

from functools import partial

from causal_asp.deadline import Deadline
from causal_asp.domain.observations import Observations
from causal_asp.errors import InputError
from causal_asp.learn.fit import Fit
from causal_asp.learn.rules.learner import Examples, RuleLearner
from causal_asp.learn.rules.to_laws import domain_from_rules


def learn(
    data: Observations,
    *,
    time_limit: float | None = 60,
    noisy: bool | None = None,
    seed: int = 0,
    jobs: int | None = None,
) -> Fit:
    """The simplest laws that explain the observations."""
    if not isinstance(data.gap, int) or data.gap != 1 or data.before_known is not None:
        raise InputError("learning needs complete start states at gap 1")
    inputs = data.inputs()
    learner = RuleLearner(inputs.shape[1], len(data.fluents), Deadline(time_limit), seed=seed, jobs=jobs)
    rules = learner.fit(Examples(inputs, data.after, data.informative()), noisy)
    relearn = partial(learn, time_limit=time_limit, noisy=noisy, seed=seed, jobs=jobs)
    return Fit(domain_from_rules(rules, data.fluents, data.actions), data, relearn, learner.noisy, learner.cut_short)
