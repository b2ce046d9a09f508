import csv
import math
from fractions import Fraction as F
from random import Random

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import causal_asp as ca
from causal_asp.markov.linear.component import Component
from causal_asp.markov.linear.reconstruction import denominator_of
from causal_asp.markov.numbers.convert import Solution
from tests.markov.oracles import dense_values, random_rows


def assert_within_bounds(floats, exact):
    assert all(abs(F(x) - true) <= F(error) for x, true, error in zip(floats, exact, floats.errors))
    assert floats.error <= 1e-6 * max(1, *map(abs, exact))


@given(
    st.integers(0, 999),
    st.integers(1, 25),
    st.integers(1, 4),
    st.sampled_from([1, F(9, 10), 0]),
    st.sampled_from([1, 5]),
)
def test_small_chains_match_a_dense_solver(seed, size, degree, discount, largest_weight):
    rows = random_rows(seed, size, degree, largest_weight=largest_weight)
    chain = ca.Chain.from_dict(rows, {"steps": [1] * (size + 1)})
    steps = {state: {target: (p, 1) for target, (p, _) in row.items()} for state, row in rows.items()}
    for reward in chain.rewards:
        expected = dense_values(steps if reward == "steps" else rows, discount)
        assert list(ca.solve(chain, size, reward, discount=discount)) == expected
        assert_within_bounds(ca.solve(chain, size, reward, discount=discount, exact=False), expected)


@given(st.integers(0, 999), st.integers(2, 15))
def test_reachability_matches_a_dense_solver(seed, size):
    rows = random_rows(seed, size, largest_weight=1)
    rows[seed % size] = {size: (F(1), 0)}
    paid = {s: {t: (p, t == seed % size) for t, (p, _) in row.items()} for s, row in rows.items()}
    expected = dense_values(paid)
    expected[seed % size] = 1
    assert list(ca.solve(ca.Chain.from_dict(rows), seed % size)) == expected


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("size", "degree", "weight"), [(90, 5, 5), (330, 2, 3), (270, 4, 9), (70, 4, 10**18)])
def test_large_components_by_refinement_alone(monkeypatch, seed, size, degree, weight):
    rows = random_rows(seed, size, degree, largest_weight=weight)
    rows[3] = {target: (p, F(-(10**40), 7)) for target, (p, _) in rows[3].items()}
    if degree > 2:
        monkeypatch.setattr(Component, "_matrix", None)
    expected = dense_values(rows)
    assert list(ca.solve(ca.Chain.from_dict(rows))) == expected
    assert_within_bounds(ca.solve(ca.Chain.from_dict(rows), exact=False), expected)


@pytest.mark.parametrize("iterations", [1000, 2])
@pytest.mark.parametrize("seed", range(3))
def test_well_mixed_components_by_iteration_or_else_by_lu(monkeypatch, seed, iterations):
    for name, value in [("refinement._ITERATE_FROM", 9), ("float_system._ITERATE_FROM", 9)]:
        monkeypatch.setattr(f"causal_asp.markov.linear.{name}", value)
    monkeypatch.setattr("causal_asp.markov.linear.factorisation._MOST_ITERATIONS", iterations)
    monkeypatch.setattr(Component, "_matrix", None)
    rows = random_rows(seed, 280, 5)
    rows = {state: {t: (p, reward * (state == 3)) for t, (p, reward) in row.items()} for state, row in rows.items()}
    expected, chain = dense_values(rows), ca.Chain.from_dict(rows)
    assert list(ca.solve(chain)) == expected
    monkeypatch.setattr("causal_asp.markov.values.EXACT", None)
    assert_within_bounds(ca.solve(chain, exact=False), expected)


@given(st.integers(0, 999), st.integers(1, 3000))
def test_long_values_come_in_lowest_terms(seed, bits):
    random = Random(seed)
    factors = [random.getrandbits(bits) + 2 for _ in range(4)] + [2, 2, 3]
    tops = [math.prod(random.sample(factors, random.randrange(3))) * random.randint(-5, 5) for _ in range(40)]
    solution = Solution(tops, math.prod(factors), ())
    assert [solution.lowest_terms(top) for top in tops] == [F(x, solution.denominator).as_integer_ratio() for x in tops]
    fraction, places = F(random.getrandbits(bits), random.getrandbits(bits) + 1), 2 * bits + 300
    assert denominator_of(math.floor(fraction * 2**places), places) == fraction.denominator


@pytest.mark.parametrize("half", [100, 400])
def test_a_chain_that_defeats_floats(half):
    """Haddad and Monmege's: either arm is crossed with probability 2^-half, so the first step decides."""
    rows = {0: {1: F(7, 10), -1: F(3, 10)}}
    rows |= {sign * i: {sign * (i + 1): F(1, 2), 0: F(1, 2)} for i in range(1, half) for sign in (1, -1)}
    chain = ca.Chain.from_dict(rows)
    assert ca.solve(chain, half)[0] == F(7, 10)
    assert ca.solve(chain, half, exact=False)[0] == 0.7


def test_gamblers_ruin_has_its_known_durations():
    chain = ca.Chain.from_dict({i: {i - 1: (0.5, 1), i + 1: (0.5, 1)} for i in range(1, 1000)})
    values = ca.solve(chain, [0, 1000], "reward")
    assert all(values[i] == i * (1000 - i) for i in range(1001))


@pytest.mark.parametrize("exact", [True, False])
def test_infinite_and_undefined_values(exact):
    chain = ca.Chain.from_dict(
        {
            "up": {"up": (1, 1)},
            "down": {"down": (1, -1)},
            "idle": {"idle": 1},
            "mostly up": {"back": (1, 3)},
            "back": {"mostly up": (0.5, -1), "back": (0.5, -1)},
            "tick": {"tock": (1, 1)},
            "tock": {"tick": (1, -1)},
            "either": {"up": 0.5, "down": 0.5},
            "risky": {"end": (0.5, 4), "idle": 0.5},
            "safe": {"end": (1, 4)},
        }
    )
    inf = math.inf
    assert list(ca.solve(chain, exact=exact)) == [inf, -inf, 0, inf, inf, None, None, None, 2, 4, 0]
    until_end = ca.solve(chain, "end", "reward", exact=exact)
    assert (until_end["risky"], until_end["safe"]) == (inf, 4)
    assert ca.solve(chain, discount="1/2", exact=exact)["up"] == 2


@pytest.mark.parametrize("seed", range(5))
def test_a_formula_agrees_with_the_numbers_put_into_it(seed):
    p, q, gamma = sympy.symbols("p q gamma", positive=True)

    def rows_at(p, q):
        rows = random_rows(seed, 7)
        return rows | {1: {0: (p, q), 2: (1 - p, 1)}, 4: {5: (p * q, 0), 1: (1 - p * q, 2)}}

    formulas = ca.solve(ca.Chain.from_dict(rows_at(p, q)), discount=gamma)
    point = {p: sympy.Rational(1, 3), q: sympy.Rational(2, 7), gamma: sympy.Rational(9, 10)}
    assert [sympy.S(formula).subs(point) for formula in formulas] == dense_values(rows_at(F(1, 3), F(2, 7)), F(9, 10))


def test_the_corpus_gives_storms_answers(corpus):
    folder = corpus / "chains"
    for entry in csv.DictReader((folder / "index.csv").read_text().splitlines()):
        chain, answer = ca.read_chain(folder / entry["file"]), entry["storm_exact"]
        expected = F((folder / answer[1:]).read_text() if answer[0] == "@" else answer)
        query = chain, entry["target_label"], entry["reward_model"] or None
        values = ca.solve(*query)
        assert max(values[state] for state in chain.initial_states) == expected, entry["file"]
        if len(chain) < 5000:
            assert_within_bounds(ca.solve(*query, exact=False), list(values))


def test_answers_of_any_length_print():
    chain = ca.Chain.from_dict({i: {i + 1: "1e-100", -1: "1 - 1e-100"} for i in range(60)})
    assert f"0: 1/1{'0' * 6000} ≈ 1" in repr(ca.solve(chain, 60))
    assert np.array_equal(ca.solve(chain, 60).to_numpy()[[0, 59]], [0, 1e-100])
