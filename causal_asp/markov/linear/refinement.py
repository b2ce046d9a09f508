"""Exact solutions from one floating-point factorisation.

Each round solves for the next few dozen bits of every unknown, and updates the residual exactly in integers. One
random combination of the unknowns is expanded until its continued fraction gives the common denominator. A second
expansion, of the right side times that denominator, then gives the numerators. The caller checks them.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from flint import fmpz
from scipy import sparse

from causal_asp.markov.graph import Indices
from causal_asp.markov.linear.elimination import Row
from causal_asp.markov.linear.factorisation import Factorisation
from causal_asp.markov.numbers.balls import ImpreciseError
from causal_asp.progress import announce

_SPARE_BITS = 128
_DIGITS_A_BLOCK = 32
_LOW = (1 << 28) - 1


class Refinement:
    """Raises ImpreciseError if the matrix is too ill-conditioned for floats."""

    def __init__(self, rows: list[Row]) -> None:
        self.size = len(rows)
        self.start = np.cumsum([0, *map(len, rows)])
        self.columns = np.array([column for row in rows for column in row])
        diagonal = [row[index] for index, row in enumerate(rows)]
        # A residual is about as large as its row. If that fits in 64 bits, overflow on the way to it cancels out.
        entries = [entry for row in rows for entry in row.values()]
        self.kind: Any = np.int64 if max(map(abs, entries)).bit_length() <= 56 else object
        self.entries = np.array(entries, dtype=self.kind)
        self.diagonal = np.array(diagonal, dtype=self.kind)
        scaled = (self.entries / np.repeat(self.diagonal, np.diff(self.start))).astype(float)
        self.factors = Factorisation(sparse.csr_array((scaled, self.columns, self.start), shape=(self.size, self.size)))
        self.determinant_bits = self.factors.log2_determinant() + sum(map(math.log2, diagonal))
        # The inverse is positive, so this is its norm: the bits that each round loses.
        norm = self.factors.solve(np.ones(self.size))
        if not (norm.min() > 0 and norm.max() < 2.0**38):
            raise ImpreciseError
        self.bytes = int(49 - np.log2(norm.max())) // 8
        self.weights = np.random.default_rng(0).integers(1, 1 << 10, self.size)

    def candidates(self, right: list[int]) -> Iterator[tuple[list[int], int]]:
        """Likely solutions, as numerators over one denominator, from ever more precise expansions."""
        step = 8 * self.bytes
        whole, digits = self._expand(right)
        enough = int(2 * self.determinant_bits + 2 * _SPARE_BITS) // step + 1
        mixture, done = fmpz(0), -whole
        # Symmetry or cancellation can make the denominator far smaller than the determinant.
        for goal in [enough >> shift for shift in (6, 4, 2) if enough >> shift > 24] + [enough]:
            while done < goal:
                block = np.array(list(islice(digits, min(goal - done, _DIGITS_A_BLOCK))))
                for high, low in zip(((block >> 28) @ self.weights).tolist(), ((block & _LOW) @ self.weights).tolist()):
                    mixture = (mixture << step) + (high << 28) + low
                announce("Lifting", done := done + len(block), enough)
            if denominator := _denominator(int(mixture), goal * step, _SPARE_BITS):
                yield self._numerators(right, denominator)

    def _expand(self, right: list[int]) -> tuple[int, Iterator[Indices]]:
        """The solution's signed digits, most significant first, and how many come before the point."""
        width, step = self.bytes, 8 * self.bytes
        whole = max(abs(value).bit_length() for value in right) // step + 1
        signs = np.array([-1 if value < 0 else 1 for value in right])
        octets = np.frombuffer(b"".join(abs(value).to_bytes(whole * width) for value in right), dtype=np.uint8)
        octets, places = octets.reshape(self.size, whole, width), 1 << 8 * np.arange(width)[::-1]

        def digits() -> Iterator[Indices]:
            residual, position = np.zeros(self.size, dtype=self.kind), 0
            scaled = np.zeros(self.size)
            while True:
                residual, scaled = residual << step, scaled * 2.0**step
                if position < whole:
                    incoming = (signs * (octets[:, position] @ places)).astype(self.kind, copy=False)
                    residual, scaled = residual + incoming, scaled + (incoming / self.diagonal).astype(float)
                digit = np.rint(self.factors.solve(scaled)).astype(np.int64)
                products = self.entries * digit.astype(self.kind, copy=False)[self.columns]
                residual = residual - np.add.reduceat(products, self.start[:-1])
                scaled, position = (residual / self.diagonal).astype(float, copy=False), position + 1
                if not abs(scaled).max() < 2**20:
                    raise ImpreciseError
                yield digit

        return whole, digits()

    def _numerators(self, right: list[int], denominator: int) -> tuple[list[int], int]:
        step, width = 8 * self.bytes, self.bytes
        whole, digits = self._expand([int(fmpz(value) * denominator) for value in right])
        count, fraction_bits = whole + _SPARE_BITS // step + 1, (_SPARE_BITS // step + 1) * step
        carry, octets = np.zeros(self.size, dtype=np.int64), np.empty((self.size, count * width + 8), dtype=np.uint8)
        for place, digit in enumerate(reversed(list(islice(digits, count)))):
            total = (digit + carry).astype("<i8")
            octets[:, place * width : place * width + 8], carry = total.view(np.uint8).reshape(-1, 8), total >> step
        octets[:, -8:] = carry.astype("<i8").view(np.uint8).reshape(-1, 8)
        values = [int.from_bytes(row.data, "little", signed=True) for row in octets]
        # The random combination may have lost a small factor of the denominator. It shows in the fractions.
        extra, mask, half = 1, (1 << fraction_bits) - 1, 1 << fraction_bits - 1
        for value in values:
            fraction = (value & mask) * extra & mask
            if abs(fraction - half) < half - (half >> 40) and extra < 1 << 30:
                extra *= _denominator(fraction, fraction_bits, 64) or 1
        return [(value * extra + half) >> fraction_bits for value in values], denominator * extra


def _denominator(scaled: int, bits: int, spare: int) -> int | None:
    """The denominator of a fraction that is far closer to scaled / 2^bits than its size explains, if there is one."""
    larger, smaller, last, denominator = 1 << bits, scaled & (1 << bits) - 1, 0, 1
    while smaller and larger.bit_length() - smaller.bit_length() < spare // 4 + 8:
        if larger.bit_length() < bits // 2:
            return None
        # Lehmer's method: run Euclid's algorithm on the leading bits, and apply many steps at once.
        shift = max(0, larger.bit_length() - 960)
        top, bottom, a, b, c, d = larger >> shift, smaller >> shift, 1, 0, 0, 1
        while shift and bottom.bit_length() > 560:
            times, rest = divmod(top, bottom)
            if rest.bit_length() <= 560 or bottom.bit_length() - rest.bit_length() > 24:
                break
            top, bottom, a, b, c, d = bottom, rest, c, d, a - times * c, b - times * d
        if not b:
            a, b, c, d = 0, 1, 1, -(larger // smaller)
        larger, smaller = a * larger + b * smaller, c * larger + d * smaller
        last, denominator = a * last + b * denominator, c * last + d * denominator
    return abs(denominator)
