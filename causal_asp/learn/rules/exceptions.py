"""Terms for the rows that a formula misses, so that clean data are fitted exactly.

A row or two cannot say which literals matter. The shortest term that fits them would fire by mistake far more often
than the event that it stands for, so these terms are made long enough to fire almost nowhere else.
"""

from __future__ import annotations

import numpy as np

from causal_asp.compiled import ONES, ZERO, inner_kernel, kernel, popcount
from causal_asp.domain.bits import Words
from causal_asp.learn.rules.formulas import AND, CLOSE, ROOT, Tokens
from causal_asp.learn.rules.moves import LOW_HALF, NO_LITERAL
from causal_asp.learn.rules.workspace import CAPACITY, Counts, Floats, Workspace, narrow, scan


@kernel
def evaluate(formulas: Tokens, targets: Counts, inputs: Words) -> Words:
    """The values of these targets' formulas in every row."""
    width = min(inputs.shape[1], 256)
    values = np.empty((len(targets), inputs.shape[1]), dtype=np.uint64)
    stack, flips = np.empty((CAPACITY // 2, width), dtype=np.uint64), np.zeros(CAPACITY // 2, dtype=np.uint64)
    for start in range(0, inputs.shape[1], width):
        for index in range(len(targets)):
            formula, depth, result = formulas[targets[index]], 0, values[index, start : start + width]
            stack[0, :] = ZERO
            # Each level collects the rows in which a part settles its gate.
            for token in formula[ROOT : formula[0]]:
                if token < 0 and token != CLOSE:
                    depth += 1
                    stack[depth, :], flips[depth] = ZERO, ONES if token == AND else ZERO
                    continue
                source = stack[depth] if token == CLOSE else inputs[token >> 1, start:]
                flip = flips[depth] if token == CLOSE else ONES if token & 1 else ZERO
                depth -= token == CLOSE
                gate, flip = stack[depth], flip ^ flips[depth]
                for word in range(len(result)):
                    gate[word] |= source[word] ^ flip
            for word in range(len(result)):
                result[word] = stack[0, word]
    return values


@inner_kernel
def _next_literal(space: Workspace, word: int, bit: np.uint64, taken: Floats, wanted: int, unwanted: int) -> int:
    """Among the literals true in one row, that which keeps the most missed rows and shuts out the most others."""
    scan(space)
    best, best_merit = NO_LITERAL, -1.0
    for i in range(len(taken)):
        kept, let_in, literal = space.overlap[i] >> 32, space.overlap[i] & LOW_HALF, 2 * i
        if not space.sample.by_input[i, word] & bit:
            kept, let_in, literal = wanted - kept, unwanted - let_in, literal + 1
        if taken[i] < 2 and (let_in < unwanted or not unwanted):
            merit = kept * (1 + taken[i]) / (let_in + 0.5 * unwanted + 1)
            if merit > best_merit:
                best, best_merit = literal, merit
    return best


@kernel
def cover_one(space: Workspace, missed: Words, others: Words, preferred: Floats, least_length: int) -> Counts:
    """A term that holds in the first missed row and in none of `others`. The rows that it covers leave `missed`.

    `preferred` is, for each input, 1 if the fluent's formula reads it, 2 if it may not be used, and else 0. If no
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
        term[length], taken[literal >> 1] = literal, 2.0
        length += 1
        wanted, unwanted = narrow(space, literal)
    for i in range(len(missed)):
        missed[i] &= ~space.wanted[i]
    return np.full(1, NO_LITERAL) if unwanted else term[:length]
