import numpy as np
import pytest

import causal_asp as ca
from causal_asp.agents.targets import not_yet, trace_targets

TABLE = [
    [[(0.6, 1, 0, False), (0.4, 0, 1, True)], [(0.5, 0, 0, False), (0.5, 2, 2, False)]],
    [[(0.7, 2, 1, False), (0.3, 0, 0, True)], [(1.0, 0, -1, True)]],
    [[(1.0, 0, 3, True)], [(0.5, 1, 0, False), (0.5, 0, 0, True)]],
]
PROCESS = ca.Process.from_table(TABLE, [0.5, 0.5, 0], 80)
POLICY, EVENT = [[0.7, 0.3], [0.6, 0.4], [0.3, 0.7], [1, 0]], {0: 0.2, 2: 0.7}
EXACT = ca.conditional_values(PROCESS.chain(POLICY), EVENT, "done", "reward", discount=0.9)


def exact(state):
    return [float(values[state]) for values in (EXACT.v, EXACT.v_inf, EXACT.v1, EXACT.v0)]


@pytest.mark.parametrize("off_policy", [False, True])
@pytest.mark.parametrize("options", [{"steps": 1}, {"steps": 3, "lam": 1}, {"lam": 0.7}, {"lam": 1, "c_bar": 2}])
def test_each_target_converges_to_the_exact_values(options, off_policy):
    episodes = ca.sample_episodes(PROCESS, 12_000, None if off_policy else POLICY, target=POLICY)
    found = ca.estimate(episodes, EVENT, 0.9, resamples=12, confidence=0.9999, **options)
    assert all(found.by_state[state] == pytest.approx(exact(state), abs=0.12) for state in range(3))
    assert all(low < value < high < low + 0.5 for value, (low, high) in zip(EXACT.mean(), found.intervals))


@pytest.mark.parametrize("behaviour", [POLICY, None])
def test_temporal_difference_converges(behaviour):
    *_, last = ca.temporal_difference(ca.sample_episodes(PROCESS, 30_000, behaviour, target=POLICY), EVENT, 0.9)
    assert all(last[state] == pytest.approx(exact(state), abs=0.15) for state in range(3))


def test_a_truncated_episode_is_bootstrapped():
    episodes = [ca.Episode("ab", [1], terminated=False), ca.Episode("bc", [2])]
    assert ca.estimate(episodes, {"b"}).by_state["a"] == pytest.approx((3, 1, 3, None))
    assert ca.estimate([episodes[0]._replace(terminated=True), episodes[1]], {"b"}).by_state["a"] == pytest.approx(
        (1, 0, None, 1)
    )


def test_each_target_reduces_to_the_simpler_one():
    source, growth, values = np.random.default_rng(0).random((3, 7, 1))
    terms, ones = (source[:6], growth[:6], values[:6], values[1:]), np.ones((6, 1))

    def equation_20(n):
        return sum(growth[:i].prod() * source[i, 0] for i in range(n)) + growth[:n].prod() * values[n, 0]

    assert trace_targets(*terms, ones, 0 * ones) == pytest.approx(source[:6] + growth[:6] * values[1:])
    assert [trace_targets(*terms, ones, ones, n)[0, 0] for n in range(1, 7)] == pytest.approx(
        list(map(equation_20, range(1, 7)))
    )
    mixture = sum(0.4 * 0.6 ** (n - 1) * equation_20(n) for n in range(1, 6)) + 0.6**5 * equation_20(6)
    assert trace_targets(*terms, ones, 0.6 * ones)[0, 0] == pytest.approx(mixture)
    assert (source * not_yet(source)).sum() == pytest.approx(1 - (1 - source).prod())


def test_the_time_limited_judge_equals_the_solver_on_a_chain_with_a_clock():
    limit, other, short = 4, [[0.1, 0.9]] * 4, ca.Process.from_table(TABLE, [0.5, 0.5, 0], 4)
    clocked = [
        [[(p, min(3 * time + 3 + to, 11), r, done or time == limit - 1) for p, to, r, done in some] for some in row]
        for time in range(limit)
        for row in TABLE
    ]
    a, b = (ca.Chain.from_gymnasium(clocked, policy[:3] * limit, start={0, 1}) for policy in (POLICY, other))
    expected = ca.mediate(a, b, {state: EVENT.get(state % 3, 0) for state in range(12)}, "done", "reward")
    (found,) = ca.mediate_events(short, POLICY, other, [0.2, 0, 0.7, 0])
    for name, value in found.items():
        assert value == pytest.approx(float(getattr(expected, name.replace("baseline_return", "return_a"))))


def test_exact_gradients_find_twostages_bottleneck():
    event = ca.best_event(ca.twostage(), target="done", reward="reward")
    assert all(phi == pytest.approx(float(state.startswith("B")), abs=0.01) for state, phi in event.items())
    a, b = ca.twostage("3/5"), ca.twostage("1/5")
    best = ca.mediate(a, b, ca.best_event(a, b, "done", "reward"), "done", "reward").nie
    assert best >= ca.mediate(a, b, "B", "done", "reward").nie - 1e-3
