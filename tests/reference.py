"""Random domains, and the semantics straight from its definition, one state at a time."""

from itertools import product

import numpy as np
from hypothesis import strategies as st

import causal_asp as ca

AWKWARD_NAMES = ["a", "CycD", "NF-kB", "Cdc2/Cdc13*", "IκBα", 'say "hi"\\', "not", "lit(2)", "neg(a)", "t", "1", "x,y"]


def all_states(count):
    return np.array(list(product([False, True], repeat=count)))


def successor(domain, state, action=None, fixed=()):
    """The next state as a tuple, or None at a conflict."""
    true = dict(zip(domain.fluents, map(bool, state))) | {name: name == action for name in domain.actions}

    def holds(body):
        return all(true[name] == positive for name, positive in body)

    for name, cases in domain.definitions.items():
        true[name] = any(map(holds, cases))
    caused = {law.head for law in domain.laws if holds(law.body) and law.head.name not in fixed}
    if any(~head in caused for head in caused):
        return None
    defaults = {name: value for name, value in domain.defaults.items() if name not in fixed}
    return tuple((true | defaults | dict(caused))[name] for name in domain.fluents)


def after(domain, state, steps, action=None, fixed=()):
    state = tuple(map(bool, state))
    for _ in range(steps):
        state = state and successor(domain, state, action, fixed)
    return state


@st.composite
def domains(draw, most_fluents=4, actions=True, conflicts=True, names=AWKWARD_NAMES):
    fluents = draw(st.lists(st.sampled_from(names), min_size=1, max_size=most_fluents, unique=True))
    doable = draw(st.sampled_from([[], ["go"], ["go", "Stop it"]])) if actions else []
    readable = fluents + doable

    def literals(pool):
        return st.builds(ca.Literal, st.sampled_from(list(pool)), st.booleans())

    def bodies():
        return st.lists(literals(readable), max_size=3, unique=True).map(tuple)

    definitions = {}
    for name in ["d1", "d2"][: draw(st.integers(0, 2))]:
        definitions[name] = draw(st.lists(bodies(), max_size=3, unique=True))
        readable = [*readable, name]
    laws = draw(st.lists(st.builds(ca.Law, bodies(), literals(fluents)), max_size=2 * len(fluents) + 1))
    if not conflicts:
        laws = [ca.Law(tuple(dict.fromkeys((*law.body, ~law.head))), law.head) for law in laws]
    defaults = draw(st.dictionaries(st.sampled_from(fluents), st.booleans()))
    return ca.Domain(fluents, laws, defaults=defaults, definitions=definitions, actions=doable)


def random_network(seed, fluents, most_laws=2, most_literals=3):
    random = np.random.default_rng(seed)
    names = [f"g{index}" for index in range(fluents)]
    laws = []
    for name in names:
        for _ in range(random.integers(1, most_laws + 1)):
            body = random.choice(names, min(fluents, random.integers(1, most_literals + 1)), replace=False)
            laws.append(ca.Law(tuple(ca.Literal(str(x), bool(random.random() < 0.7)) for x in body), ca.Literal(name)))
    return ca.Domain(names, laws, defaults=dict.fromkeys(names, False))


def same_behaviour(one, other):
    """Whether two small domains over the same fluents have the same successors and conflicts."""
    order = [one.fluents.index(name) for name in other.fluents]
    for state, action in product(all_states(len(one.fluents)), [None, *one.actions]):
        expected = successor(one, state, action)
        if successor(other, state[order], action) != (expected and tuple(expected[i] for i in order)):
            return False
    return True
