"""Whether every change that a sensor sees has a cause that it sees too."""

from __future__ import annotations

from dataclasses import dataclass

from causal_asp.deadline import Deadline
from causal_asp.domain.gaps import as_gap
from causal_asp.domain.laws import Literal, describe_body
from causal_asp.domain.model import Domain
from causal_asp.errors import InputError
from causal_asp.reason.circuit import DomainCircuit
from causal_asp.solvers.programs import encoding
from causal_asp.solvers.terms import term


@dataclass(frozen=True)
class OpaqueChange:
    """`literal` becomes true between the two states, though nothing in either causes it."""

    before: dict[str, bool]
    after: dict[str, bool]
    literal: Literal
    action: str | None = None

    def __str__(self) -> str:
        before, after = (describe_body(Literal(*item) for item in state.items()) for state in (self.before, self.after))
        doing = f" under {self.action}" if self.action else ""
        return f"from {{{before}}} to {{{after}}}{doing}, no law in either state causes '{self.literal}'"


def find_opaque_change(domain: Domain, gap: int, *, time_limit: float | None = 60) -> OpaqueChange | None:
    """A witness that the sensor is not transparent, or None once the solver has proved that it is, from every start."""
    if not isinstance(gap := as_gap(gap), int):  # type: ignore[assignment]
        raise InputError("transparency needs a gap of a definite number of steps")
    circuit = DomainCircuit(domain, Deadline(time_limit), encoding("theory/support"), [("supported", 2)])
    steps = circuit.steps_in(gap)
    sat, run = circuit.sat, circuit.free_run()
    circuit.without_conflicts(run, steps)
    for column, name in enumerate(domain.fluents):
        (first,), (second,) = run.state(0, [column]), run.state(steps, [column])
        for sign, text in ((1, term(name)), (-1, f"neg({term(name)})")):
            atom = circuit.step.program.atoms.get(f"supported({text},0)", 0)
            if sat.solve([-sign * first, sign * second, -run.atom(atom, 0), -run.atom(atom, steps)]):
                before, action = circuit.state_in_model(run, 0), circuit.action_in_model(run.does)
                states = (
                    dict(zip(domain.fluents, x.tolist())) for x in (before, domain.predict(before, gap, action=action))
                )
                return OpaqueChange(next(states), next(states), Literal(name, sign > 0), action)
    return None
