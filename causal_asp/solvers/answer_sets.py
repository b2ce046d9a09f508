"""Solving the project's own programs with clingo, under a deadline."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import clingo

from causal_asp.deadline import Deadline

Answer = TypeVar("Answer")
Model = clingo.Model

_POLL_SECONDS = 0.05


class Program:
    """A ground program. Atoms are named by text and handled as clingo's integer literals."""

    def __init__(self, text: str, options: Sequence[str] = ()) -> None:
        self.control = clingo.Control(["--models=0", "--warn=none", *options])
        self.control.add("base", [], text)
        self.control.ground([("base", [])])
        self._false = 0

    def literal(self, atom: str) -> int:
        found = self.control.symbolic_atoms[clingo.parse_term(atom)]
        if found is not None and found.literal:
            return found.literal
        # The grounder leaves out atoms that can never hold, and clingo ignores assumptions about them.
        if not self._false:
            with self.control.backend() as backend:
                self._false = backend.add_atom()
                backend.add_rule([self._false], choice=True)
                backend.add_rule([], [self._false])
        return self._false

    def literals(self, atoms: Iterable[str]) -> list[int]:
        return [self.literal(atom) for atom in atoms]

    def answers(
        self, read: Callable[[Model], Answer], deadline: Deadline, assumptions: Sequence[int] = ()
    ) -> Iterator[Answer]:
        """`read` of each answer set, lazily. Raises OutOfTimeError if the deadline passes first."""
        deadline.check()
        with self.control.solve(assumptions=assumptions, yield_=True, async_=True) as search:
            while True:
                search.resume()
                while not search.wait(min(_POLL_SECONDS, deadline.remaining)):
                    deadline.check()
                model = search.model()
                if model is None:
                    return
                yield read(model)
                deadline.check()

    def first(
        self, read: Callable[[Model], Answer], deadline: Deadline, assumptions: Sequence[int] = ()
    ) -> Answer | None:
        for answer in self.answers(read, deadline, assumptions):
            return answer
        return None

    def optimum(self, deadline: Deadline) -> set[str] | None:
        """The shown atoms of an optimal answer set."""
        best = None
        for symbols in self.answers(lambda model: model.symbols(shown=True), deadline):
            best = symbols
        return None if best is None else set(map(str, best))

    def satisfiable(self, deadline: Deadline, assumptions: Sequence[int] = ()) -> bool:
        return bool(self.first(lambda model: True, deadline, assumptions))


def truth_of(literals: Sequence[int]) -> Callable[[Model], list[bool]]:
    return lambda model: [model.is_true(literal) for literal in literals]


def signed(literals: Iterable[int], values: Iterable[object]) -> list[int]:
    return [literal if value else -literal for literal, value in zip(literals, values)]
