from collections import Counter
from importlib.resources import files
from itertools import combinations

import numpy as np
import pytest

import causal_asp as ca
from causal_asp.agents.doorkey import ACTIONS, real_environment, situation_of, true_fluents


def state_names(process):
    return [frozenset(np.array(process.fluents)[row].tolist()) for row in process.truth]


@pytest.mark.parametrize(("size", "states"), [(5, 160), (6, 1512), (8, 26_320)])
def test_the_table_steps_as_minigrid_does(size, states):
    process, env, random = ca.environment(f"doorkey-{size}x{size}"), real_environment(size), np.random.default_rng(size)
    number, env.gen_obs = {name: index for index, name in enumerate(state_names(process))}, dict
    assert (~process.ended).sum() == states
    for seed in range(20):
        env.reset(seed=seed)
        state = number[frozenset(true_fluents(situation_of(env)))]
        assert process.start[state] > 0
        for action in random.integers(5, size=1000):
            _, reward, won, _, _ = env.step(env.actions[ACTIONS[action]])
            assert process.reward[state, action, 0] == (reward > 0)
            state = process.successor[state, action, 0]
            assert state == number[frozenset(true_fluents(situation_of(env, won)))]
            if won:
                break


def test_starts_are_drawn_as_minigrid_draws_them():
    process, env, walls = ca.environment("doorkey-6x6"), real_environment(6), Counter()
    env.gen_obs = dict
    for seed in range(2000):
        env.reset(seed=seed)
        walls.update(true_fluents(situation_of(env)))
    assert process.start @ process.truth == pytest.approx([walls[name] / 2000 for name in process.fluents], abs=0.04)


@pytest.mark.parametrize("size", [5, 6])
def test_the_lp_domain_is_the_same_chain(size, file):
    text = (files("causal_asp.asp") / "domains" / "doorkey.lp").read_text()
    domain, table = (
        ca.read_domain(file("d.lp", text.replace("grid_size = 5", f"grid_size = {size}"))),
        ca.environment(f"doorkey-{size}x{size}"),
    )
    starts = [[name in state for name in domain.fluents] for state, p in zip(state_names(table), table.start) if p]

    def edges(process):
        names = state_names(process)
        return {
            (names[s], process.actions[a], names[to], process.reward[s, a, 0])
            for (s, a, _), to in np.ndenumerate(process.successor)
        }

    assert edges(ca.process_of(domain, starts, "won")) == edges(table)


def test_a_domain_becomes_a_chain():
    process = ca.process_of(ca.read_domain("example:yale"), "alive, not loaded", "not alive", {"": -1})
    # Two of three actions leave the gun as it is, so it takes 3 steps to load, and 3 more to shoot.
    assert ca.solve(process.chain(), "done", "reward").mean() == -6
    assert ca.solve(process.chain(lambda state: "shoot" if state["loaded"] else "load"), "done", "reward").mean() == -2


def test_the_mediator_search_misses_no_conjunction():
    process = ca.environment("doorkey-5x5")
    columns = [column & ~process.ended for column in (*process.truth.T, *~process.truth.T)]
    events = np.unique([one & other for one, other in combinations([*columns, ~process.ended], 2)], axis=0)
    expected = sorted(x["nie"] for x in ca.mediate_events(process, None, None, events.T) if x["nie"] is not None)
    found = ca.find_mediators(process, most_literals=2)
    assert [x.exact["nie"] for x in found] == pytest.approx(expected[::-1], abs=1e-9)
    assert found[0].exact["baseline_return"] == pytest.approx(0.074, abs=0.001) and found[0].exact[
        "event_b"
    ] == pytest.approx(1)
