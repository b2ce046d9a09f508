from fractions import Fraction as F

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import causal_asp as ca
from causal_asp.markov.numbers.convert import exact, public

MATRIX = [[0.1, 0.6, 0.3], [1 / 3, 0, 2 / 3], [0, 0, 0]]


@pytest.mark.parametrize("form", [list, np.array, np.float32, sparse.csr_array, sparse.coo_matrix, sympy.Matrix])
def test_matrices(form):
    chain = ca.Chain.from_matrix(form(MATRIX), {"steps": [1, 1, 0], "tolls": form(MATRIX)}, states="abc")
    assert chain.successors("b") == {"a": F(1, 3), "c": F(2, 3)}
    assert ca.solve(chain, "c", "steps")["a"] == F(16, 7)
    assert ca.solve(chain, "c", "tolls", discount=0)["b"] == F(5, 9)


@pytest.mark.parametrize(
    ("given_as", "meant"),
    [
        (0.1 + 0.2, F(3, 10)),
        (0.33333333333333337, F(1, 3)),
        (0.333333, F(333333, 10**6)),
        (np.pi, F("3.14159265358979")),
        (1e-300, F(1, 10**300)),
        ("12.5%", F(1, 8)),
        ("-2^2 + 1e-1/(3 - 1)", F(-79, 20)),
        ("2**-1^2", F(1, 2)),
        ("(1 - p^2)/(1 - p) - p", 1),
    ],
)
def test_numbers(given_as, meant):
    assert public(exact(given_as)) == meant


@given(st.text("01.pe+-*/^()% ", max_size=12))
def test_any_expression_is_read_or_refused(text):
    try:
        number = exact(text)
    except ca.InputError:
        return
    assert exact(str(number)) == number


@pytest.mark.parametrize(
    "text", ["__import__('os').getpid()", "9^9^9", "(p+q+r+1)^9999", "1e999999", "1/0", "p^q", "nan"]
)
def test_expressions_are_never_evaluated_and_never_explode(text):
    with pytest.raises(ca.InputError):
        exact(text)


def test_rows_of_arbitrary_floats_sum_to_exactly_one():
    matrix = np.random.default_rng(0).dirichlet(np.ones(6), 6)
    chain = ca.Chain.from_matrix(matrix)
    for state, row in enumerate(matrix):
        assert sum(chain.successors(state).values()) == 1
        assert np.allclose(list(map(float, chain.successors(state).values())), row, rtol=0, atol=1e-12)


def test_a_gymnasium_table_under_policies():
    table = {0: {0: [(1.0, 0, -1, False)], 1: [(0.5, 1, -1, False), (0.5, 0, -1, False)]}}
    table[1] = {action: [(1.0, 1, 10, True)] for action in (0, 1)}
    for policy, value in [("uniform", 6), ([1, 0], 8), (np.array([[0.75, 0.25], [1, 0]]), 2), (lambda state: 1, 8)]:
        assert ca.solve(ca.Chain.from_gymnasium(table, policy), "done", "reward")[0] == value
    for policy, message in [(None, "needs a policy"), ([1], "nothing about state 1"), ([[0.5, 0.4], 0], "sum to 9/10")]:
        with pytest.raises(ca.InputError, match=message):
            ca.Chain.from_gymnasium(table, policy)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"a": 0.5, "b": 0.4}, "state a sum to 9/10, not 1"),
        ({"a": "0.333", "b": "0.666"}, "sum to 999/1000"),
        ({"a": 1.5, "b": -0.5}, "state a has the negative probability -1/2"),
        ({"a": "p", "b": "p"}, r"sum to 2\*p"),
    ],
)
def test_bad_rows(row, message):
    with pytest.raises(ca.InputError, match=message):
        ca.Chain.from_dict({"a": row})


def test_substitution_is_checked():
    assert ca.solve(ca.twostage("p").substitute({"p": 0.4}))["A1"] == F(4, 9)
    with pytest.raises(ca.InputError, match="negative probability"):
        ca.twostage("p").substitute({"p": 0.9})
