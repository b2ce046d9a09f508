import json
import sys

import gymnasium
import numpy as np
import pytest

import causal_asp as ca


def test_twostage_finds_its_bottleneck(cli):
    found = json.loads(cli("train", "twostage", "--episodes", 20_000, "--json"))
    assert found["exact"]["contrast"] == pytest.approx(2 / 3, abs=0.01) and found["event"] == ["in_b"]


def test_doorkey_finds_a_subgoal_and_its_samples_agree_with_the_judge():
    found = ca.train("doorkey-5x5", episodes=20_000)
    exact = found.exact
    assert exact["nie"] > 0.19 and exact["gain"] > 0.1 and exact["return_with_event"] <= 0.8
    assert {name: found.sampled[name] for name in exact} == pytest.approx(exact, abs=0.06)
    assert found.agreement["door_open"] > found.agreement["has_key"] and found.actor()(0) in range(5)


class StopError(Exception):
    pass


def test_a_resumed_run_equals_an_unbroken_one(file):
    settings = {"episodes": 400, "batch": 20, "replays": 1, "objective": "cross-entropy", "freeze": False}

    def stop_early(trainer):
        if trainer.progress.rounds == 8:
            trainer.save("run.npz")
            raise StopError

    with pytest.raises(StopError):
        ca.train("FrozenLake-v1", watch=stop_early, **settings)
    assert (
        ca.train("FrozenLake-v1", checkpoint="run.npz", **settings).exact == ca.train("FrozenLake-v1", **settings).exact
    )
    assert all(array.dtype != object for array in np.load("run.npz").values())
    for path, cause in (("run.npz", "another run: its seed is 0"), (file("junk.npz", "junk"), "not a checkpoint")):
        with pytest.raises(ca.InputError, match=cause):
            ca.train("FrozenLake-v1", checkpoint=path, seed=1, **settings)


class Treadmill(gymnasium.Env):
    """Each step earns `pay`, and the third ends the episode in one way or the other."""

    observation_space, action_space, max_steps = gymnasium.spaces.Box(0, 1, (1,)), gymnasium.spaces.Discrete(2), 3

    def __init__(self, terminates, pay=1.0):
        self.terminates, self.pay = terminates, pay

    def reset(self, seed=None, options=None):
        self.steps = 0
        return np.zeros(1), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(1), self.pay, self.steps == 3 and self.terminates, self.steps == 3 and not self.terminates, {}


@pytest.mark.parametrize(("terminates", "value"), [(False, 2), (True, (1 + 1.5 + 1.75) / 3)])
def test_truncation_is_told_from_termination(terminates, value):
    found = ca.train(Treadmill(terminates), episodes=1200, batch=4, warm_up=1, discount=0.5, lam=1, rate=0.03, hidden=0)
    trainer = found.trainer
    assert float(trainer.networks(trainer.params["critic_a"], np.zeros(1))[0]) == pytest.approx(value, abs=0.05)
    assert found.exact is None and found.sampled["baseline_return"] == 3


def test_clear_messages(monkeypatch):
    for env, cause in (("Pendulum-v1", "only discrete actions"), ("doorkey-7", "built-in environments")):
        with pytest.raises(ca.InputError, match=cause):
            ca.train(env)
    with pytest.raises(ca.CausalAspError, match="diverged"):
        ca.train(Treadmill(True, np.nan), episodes=40, batch=4)
    monkeypatch.setitem(sys.modules, "optax", None)
    with pytest.raises(ca.CausalAspError, match=r'pip install "\.\[rl\]"'):
        ca.train("twostage")
