"""Terms for the rows that a formula misses, so that clean data are fitted exactly.

A row or two cannot say which literals matter. The shortest term that fits them would fire by mistake far more often
than the event that it stands for, so these terms are made long enough to fire almost nowhere else.
"""

from __future__ import annotations

import numpy as np

from causal_asp.compiled import inner_kernel, kernel, popcount
from causal_asp.domain.bits import Words
from causal_asp.learn.rules.moves import LOW_HALF, NO_LITERAL
from causal_asp.learn.rules.workspace import Counts, Floats, Workspace, narrow, scan


@inner_kernel
def _next_literal(space: Workspace, word: int, bit: np.uint64, taken: Floats, wanted: int, unwanted: int) -> int:
    """Among the literals true in one row, that which keeps the most missed rows and shuts out the most others."""
    scan(space)
    best, best_merit = NO_LITERAL, -1.0
    for i in range(len(space.overlap)):
        kept, let_in, literal = space.overlap[i] >> 32, space.overlap[i] & LOW_HALF, 2 * i
        if not space.sample.by_input[i, word] & bit:
            kept, let_in, literal = wanted - kept, unwanted - let_in, literal + 1
        if taken[literal] < 2 and (let_in < unwanted or not unwanted):
            merit = kept * (1 + taken[literal]) / (let_in + 0.5 * unwanted + 1)
            if merit > best_merit:
                best, best_merit = literal, merit
    return best


@kernel
def cover_one(space: Workspace, missed: Words, others: Words, preferred: Floats, least_length: int) -> Counts:
    """A term that holds in the first missed row and in none of `others`. The rows that it covers leave `missed`.

    `preferred` is, for each literal, 1 if the fluent's formula reads it, 2 if it may not be used, and else 0. If no
    allowed term separates the row, the result is the single token NO_LITERAL.
    """
    word = 0
    while not missed[word]:
        word += 1
    bit = missed[word] & ~(missed[word] - np.uint64(1))
    wanted = unwanted = length = 0
    for i in range(len(missed)):
        space.wanted[i], space.unwanted[i] = missed[i], others[i]
        wanted, unwanted = wanted + popcount(missed[i]), unwanted + popcount(others[i])
    taken, term = preferred.copy(), np.full(len(preferred), NO_LITERAL)
    while unwanted or length < least_length:
        literal = _next_literal(space, word, bit, taken, wanted, unwanted)
        if literal == NO_LITERAL:
            break
        term[length], taken[literal] = literal, 2.0
        length += 1
        wanted, unwanted = narrow(space, literal)
    for i in range(len(missed)):
        missed[i] &= ~space.wanted[i]
    return np.full(1, NO_LITERAL) if unwanted else term[:length]
