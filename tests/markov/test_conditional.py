import math
from fractions import Fraction as F

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import causal_asp as ca
from tests.markov.oracles import conditionals, outcomes, random_rows

events = st.dictionaries(st.integers(0, 5), st.sampled_from([0, 1, F(1, 3), F(9, 10)]))
discounts = st.sampled_from([1, F(2, 3)])
START = {0: F(1, 4), 1: F(3, 4)}


def chain_of(rows):
    return ca.Chain.from_dict(rows, {"none": {}})


def paths_from_start(*arguments):
    return [(weight * p, y, z) for state, weight in START.items() for p, y, z in outcomes(state, *arguments)]


def close(floats, exact):
    return all(
        x is None if true is None else x == pytest.approx(float(true), abs=1e-9) for x, true in zip(floats, exact)
    )


@given(st.integers(0, 999), events, discounts, st.booleans())
def test_conditional_values_equal_a_sum_over_paths(seed, phi, discount, exact):
    rows = random_rows(seed, 5, acyclic=True)
    values = ca.conditional_values(chain_of(rows), phi, 5, "reward", discount=discount, exact=exact)
    agree = (lambda found, true: tuple(found) == true) if exact else close
    for state in range(6):
        found = values.v[state], values.v_inf[state], values.v1[state], values.v0[state]
        assert agree(found, conditionals(list(outcomes(state, phi, discount, rows, rows))))
    assert agree(values.mean(START), conditionals(paths_from_start(phi, discount, rows, rows)))


@given(st.integers(0, 999), events, discounts)
def test_mediation_equals_a_sum_over_paths(seed, phi, discount):
    a, b = random_rows(seed, 5, acyclic=True), random_rows(seed + 1, 5, acyclic=True)
    shuffled_b = chain_of(dict(reversed(b.items())))
    found, floats = (
        ca.mediate(chain_of(a), shuffled_b, phi, 5, "reward", discount=discount, start=START, exact=exact)
        for exact in (True, False)
    )
    y_a, z_a, with_event, without = conditionals(paths_from_start(phi, discount, a, a))
    y_b, z_b, _, _ = conditionals(paths_from_start(phi, discount, b, a))
    assert found.gain == y_b - y_a
    assert found.nie == (None if None in (with_event, without) else (with_event - without) * (z_b - z_a))
    assert found.nie is None or found.direct + found.nie == found.gain
    assert close([floats.nie, floats.gain], [found.nie, found.gain])


@given(st.integers(0, 999), events, discounts, st.integers(0, 4))
def test_the_gradient_in_phi_equals_the_symbolic_derivative(seed, phi, discount, state):
    chains = chain_of(random_rows(seed, 5)), chain_of(random_rows(seed + 1, 5))
    query = {"target": 5, "reward": "reward", "discount": discount, "start": START}
    numeric, x = ca.mediate(*chains, phi, **query), sympy.Symbol("x")
    if numeric.nie is not None:
        symbolic = ca.mediate(*chains, phi | {state: x}, **query)
        assert sympy.cancel(sympy.diff(symbolic.nie, x) - symbolic.derivative(x)) == 0
        assert sympy.S(symbolic.derivative(x)).subs(x, phi.get(state, 0)) == numeric.gradient[state]


@pytest.mark.parametrize(
    ("discount", "row"),
    [(1, ["4/9", "2/3", "2/3", "2/3", "0"]), ("99/100", ["9900/22801", "100/151", "2/3", "14850/22801", "0"])],
)
def test_twostage_table(discount, row):
    values = ca.conditional_values(ca.twostage(), "B", discount=discount)
    assert [values.v["A1"], values.v["B1"], values.v_inf["A1"], values.v1["A1"], values.v0["A1"]] == list(map(F, row))
    assert values.v1["B1"] == values.v["B1"] and values.v0["B1"] is None


def test_twostage_closed_form():
    """A stage is a geometric wait, so its discounted chance of advancing is (4/5 - p) / (1 - γp)."""
    p, gamma = sympy.symbols("p gamma")
    stage = (sympy.Rational(4, 5) - p) / (1 - gamma * p)
    values = ca.conditional_values(ca.twostage(p), "B", discount=gamma).mean()
    assert sympy.cancel(values.v - gamma * stage**2) == 0
    assert sympy.cancel(values.v1 - gamma * stage**2 / stage.subs(gamma, 1)) == 0


def test_starts_are_weighted_by_their_chance_of_the_event():
    chain = ca.Chain.from_dict({"good": {"end": (1, 1)}, "bad": {"end": (1, 0)}})
    mean = ca.conditional_values(chain, {"good": 0.9, "bad": 0.1}).mean({"good", "bad"})
    assert mean.v1 - mean.v0 == F(4, 5)


def test_a_decoy_has_a_positive_nie_and_a_negative_gain():
    ends = {"win": {"end": (1, 1)}, "lose": {"end": 1}, "decoy": {"end": 1}}
    a, b = (ca.Chain.from_dict({"start": row} | ends) for row in ({"win": 0.5, "lose": 0.5}, {"decoy": 1}))
    found = ca.mediate(a, b, {"win", "decoy"})
    assert (found.nie, found.gain) == (F(1, 2), F(-1, 2))


def test_a_condition_can_rule_out_an_infinite_return():
    chain = ca.Chain.from_dict({0: {1: 0.5, 2: 0.5}, 1: {3: (1, 7)}, 2: {2: (1, 1)}})
    assert ca.conditional_values(chain, {1}).mean() == (math.inf, F(1, 2), 7, math.inf)
    assert ca.conditional_values(chain, {2: 0.25}).mean() == (math.inf, F(1, 2), math.inf, 7)


def test_storm_agrees_on_the_reward_given_an_event(file):
    stormpy = pytest.importorskip("stormpy")
    rows = random_rows(4, 12) | {12: {12: (1, 0)}}
    states = [
        f"state {s} [{s % 3 * (s < 12)}] {({0: 'init', 7: 'z', 12: 'done'}).get(s, '')}\n\taction 0 [0]\n"
        + "".join(f"\t\t{target} : {row[target][0]}\n" for target in sorted(row))
        for s, row in rows.items()
    ]
    header = "@type: DTMC\n@parameters\n\n@reward_models\nr\n@nr_states\n13\n@nr_choices\n13\n@model\n"
    model = stormpy.build_model_from_drn[stormpy.Rational](file("c.drn", header + "".join(states)))
    query = stormpy.parse_property('R{"r"}=? [F "done" || F "z"]')
    expected = F(str(stormpy.model_checking(model, query, only_initial_states=True).get_value(0)))
    assert ca.conditional_values(ca.read_chain("c.drn"), "z", "done", "r").v1[0] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"event": {"A2": 1.5}}, "Φ at state A2 must be between 0 and 1, not 3/2"),
        ({"event": "C"}, "unknown label 'C'; known labels: A, B, done"),
        ({"event": "B", "reward": "cost"}, "unknown reward 'cost'; known rewards: reward"),
        ({"event": "B", "discount": 2}, "the discount must be between 0 and 1"),
        ({"event": "B", "discount": "g", "exact": False}, "floats cannot hold the symbol g"),
    ],
)
def test_bad_queries(options, message):
    with pytest.raises(ca.InputError, match=message):
        ca.conditional_values(ca.twostage(), **options)
