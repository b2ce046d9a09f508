"""Learning from rows that each show one application of the laws."""

from __future__ import annotations

from typing import Any

from causal_asp.deadline import Deadline
from causal_asp.domain.observations import Observations
from causal_asp.errors import InputError
from causal_asp.learn.fit import Fit
from causal_asp.learn.knowledge import Knowledge
from causal_asp.learn.rules.learner import Examples


def learn_directly(
    data: Observations,
    knowledge: Knowledge,
    deadline: Deadline,
    noisy: bool | None,
    seed: int,
    jobs: int | None,
    **details: Any,
) -> tuple[Fit, float]:
    """The fit, and its description length in bits."""
    if data.before_known is not None:
        raise InputError("learning needs complete start states")
    learner = knowledge.learner(deadline, seed, jobs)
    domain = knowledge.domain(learner.fit(Examples.of(data), noisy), **details)
    return Fit(domain, data, noisy=learner.noisy, timed_out=learner.cut_short), learner.bits
