"""Whether a claim holds in every domain that fits, in some, or in none."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from causal_asp.domain.laws import Law
from causal_asp.domain.model import Domain
from causal_asp.learn.exact.search import Search
from causal_asp.solvers.gates import constant
from causal_asp.solvers.terms import term
from causal_asp.solvers.unrolling import Run

Witnesses = tuple[Domain | None, Domain | None]
"""A domain in which the claim holds, and one in which it fails."""


@dataclass(frozen=True)
class Verdict:
    claim: str
    example: Domain | None
    counterexample: Domain | None

    @property
    def holds_in(self) -> str:
        return "none" if self.example is None else "every" if self.counterexample is None else "some"

    def __str__(self) -> str:
        return f"{self.claim}: in {self.holds_in if self.example else 'no'} domain that fits"

    def to_dict(self) -> dict[str, Any]:
        witnesses = {"example": self.example, "counterexample": self.counterexample}
        return {"claim": self.claim, "holds_in": self.holds_in} | {
            name: domain and str(domain).splitlines() for name, domain in witnesses.items()
        }


def _breaks(search: Search, law: Law, run: Run) -> int:
    inputs = dict(zip((*search.data.fluents, *search.data.actions), [*run.state(0), *run.does]))
    (head,) = run.state(1, [search.data.fluents.index(law.head.name)])
    body = [inputs[name] * constant(positive) for name, positive in law.body]
    return search.sat.all_of([*body, -head * constant(law.head.positive)])


def judge_law(search: Search, law: Law) -> Witnesses:
    """A law holds in a domain if its head follows every state in which its body holds."""
    sat, probe = search.sat, search.free_run()
    broken, obeyed = _breaks(search, law, probe), sat.fresh()
    counterexample = search.find([broken])
    # "In every state" is no clause, so add the states that refute each candidate until one survives.
    while (example := search.find([obeyed])) and sat.solve([broken, *search.pinned(example)]):
        start, does = ([constant(sat.is_true(x)) for x in literals] for literals in (probe.state(0), probe.does))
        sat.require(-obeyed, -_breaks(search, law, search.run(start, does)))
    return example, counterexample


def judge_influence(search: Search, regulator: str, target: str) -> Witnesses:
    """A fluent influences another if, in some state, flipping it alone changes the other's next value."""
    source, column = map(search.data.fluents.index, (regulator, target))
    one = search.free_run()
    flipped = [-literal if index == source else literal for index, literal in enumerate(one.state(0))]
    other = search.run(flipped, one.does)
    matters = search.sat.differ(*one.state(1, [column]), *other.state(1, [column]))
    ignored = search.sat.fresh()
    example = search.find([matters])
    unread = -search.laws.named(f"regulates({term(regulator)},{term(target)})")
    counterexample = search.find([unread])
    # Knowledge can force laws to mention a regulator that makes no difference.
    while counterexample is None and search.layout.knowledge.needs_solver:
        candidate = search.find([ignored])
        if candidate is None or not search.sat.solve([matters, *search.pinned(candidate)]):
            return example, candidate
        does = [constant(search.sat.is_true(x)) for x in one.does]
        starts = ([constant(search.sat.is_true(x)) for x in run.state(0)] for run in (one, other))
        ends = [search.run(start, does).state(1, [column])[0] for start in starts]
        search.sat.require(-ignored, -search.sat.differ(*ends))
    return example, counterexample


def judge_value(search: Search, run: Run, gap: int, column: int) -> Witnesses:
    (value,) = run.state(gap, [column])
    return search.find([value]), search.find([-value])
