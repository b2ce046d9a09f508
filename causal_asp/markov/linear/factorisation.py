"""Floating-point LU of one strong component, dense or sparse by the fill that it would have."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee
from scipy.sparse.linalg import splu

from causal_asp.markov.numbers.balls import Floats, ImpreciseError

_ALWAYS_DENSE, _NEVER_DENSE = 250, 15_000


class Factorisation:
    """Of an M-matrix, which needs no pivoting. `ordered` says that it is already nearly triangular."""

    def __init__(self, matrix: Any, ordered: bool = False) -> None:
        size = matrix.shape[0]
        self._dense = size <= _ALWAYS_DENSE or (not ordered and size <= _NEVER_DENSE and _bandwidth(matrix) > size / 4)
        if self._dense:
            with warnings.catch_warnings(action="ignore", category=linalg.LinAlgWarning):
                self._factors = linalg.lu_factor(matrix.toarray(order="F"), overwrite_a=True, check_finite=False)
        else:
            options = {
                "permc_spec": "NATURAL" if ordered else "MMD_AT_PLUS_A",
                "options": {"SymmetricMode": not ordered},
            }
            try:
                self._factors = splu(sparse.csc_array(matrix), diag_pivot_thresh=0.0, **options)
            except RuntimeError:
                raise ImpreciseError from None

    def log2_determinant(self) -> float:
        pivots = abs(self._factors[0].diagonal() if self._dense else self._factors.U.diagonal())
        if not (np.isfinite(pivots).all() and pivots.all()):
            raise ImpreciseError
        return float(np.log2(pivots).sum())

    def solve(self, right: Floats) -> Floats:
        return linalg.lapack.dgetrs(*self._factors, right)[0] if self._dense else self._factors.solve(right)


def _bandwidth(matrix: Any) -> float:
    """The typical reach of an edge under a good ordering. A few hubs do not count."""
    position = np.argsort(reverse_cuthill_mckee(sparse.csr_array(matrix)))
    rows, columns = matrix.nonzero()
    return float(np.quantile(abs(position[rows] - position[columns]), 0.9))
