"""Reading and writing tables of observations and of states."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from causal_asp.domain.gaps import as_gap
from causal_asp.domain.observations import Observations
from causal_asp.errors import abridged
from causal_asp.formats.files import PathLike
from causal_asp.formats.pairs import is_pairs_header, read_pairs, side_columns, write_pairs
from causal_asp.formats.table import Table


def read_observations(path: PathLike, gap: Any = None) -> Observations:
    """Read a table of pairs. `gap`, if given, takes the place of the table's own `gap` column."""
    gap = None if gap is None else as_gap(gap)
    table = Table(path, is_pairs_header)
    before, after = side_columns(table, "before"), side_columns(table, "after")
    if not before and not after:
        table.fail(f"expected columns named before.NAME and after.NAME, but found {abridged(table.header, 6)}")
    return read_pairs(table, before, after, gap)


def read_starts(path: PathLike, fluents: Sequence[str]) -> Observations:
    """Read start states, from columns `NAME` or `before.NAME`. The result's `after` repeats them."""
    table = Table(path, lambda row: any(fluents[0] in (cell, cell[len("before.") :]) for cell in row))
    columns = side_columns(table, "before") or {name: index for index, name in enumerate(table.header)}
    if missing := [name for name in fluents if name not in columns]:
        table.fail(f"there is no column for {abridged(missing)}")
    starts = {name: columns[name] for name in fluents}
    return read_pairs(table, starts, starts)


def write_observations(data: Observations, path: PathLike) -> None:
    """Write a table of pairs. An existing file is replaced only once the new one is whole."""
    write_pairs(data, path)
