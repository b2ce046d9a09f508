from itertools import product

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import causal_asp as ca
from tests.reference import after, all_states, domains, successor


@given(domains())
def test_a_conflict_is_found_exactly_when_there_is_one(domain):
    situations = product(all_states(len(domain.fluents)), [None, *domain.actions])
    conflict = ca.find_conflict(domain)
    assert (conflict is not None) == any(successor(domain, *situation) is None for situation in situations)
    if conflict:
        assert successor(domain.replace(laws=conflict.laws), conflict.state.values(), conflict.action) is None


@given(domains(actions=False), st.integers(0, 99), st.integers(1, 3))
def test_contradicted_rows_are_those_with_no_fitting_completion(domain, seed, gap):
    count = len(domain.fluents)
    before, observed = np.random.default_rng(seed).choice([0, 1, np.nan], (2, 12, count), p=[0.4, 0.4, 0.2])

    def matches(state, cells):
        return state is not None and all(np.isnan(cell) or cell == value for value, cell in zip(state, cells))

    expected = [
        row
        for row in range(12)
        if not any(matches(s, before[row]) and matches(after(domain, s, gap), observed[row]) for s in all_states(count))
    ]
    found = ca.contradicted_rows(domain, ca.Observations(before, observed, domain.fluents, gap))
    assert [contradiction.row for contradiction in found] == expected
