"""Tables, read a block of rows at a time so that a large file never sits in memory as text."""

from __future__ import annotations

import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from causal_asp.errors import InputError
from causal_asp.formats.files import PathLike, reading
from causal_asp.formats.header import SAMPLE_LINES, HeaderTest, Row, find_header, find_separator, split_line
from causal_asp.progress import announce

if TYPE_CHECKING:
    import polars as pl

_BLOCK_BYTES = 1 << 25
_UNKNOWN = ("", "na", "n/a", "#n/a", "nan", "?", "null", "none")
_WORDS = {
    **dict.fromkeys(("true", "t", "on", "yes", "y"), "1"),
    **dict.fromkeys(("false", "f", "off", "no", "n"), "0"),
    **dict.fromkeys(_UNKNOWN, "nan"),
}


class Table:
    """A text table. Titles above the header, empty rows and stray spaces are passed over."""

    def __init__(self, path: PathLike, is_header: HeaderTest) -> None:
        self.path = path
        with reading(path) as stream:
            text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
            raw = [line for _, line in zip(range(SAMPLE_LINES), _records(text))]
            lines = [line.removeprefix("\ufeff") for line in raw]
            self.separator = find_separator(lines, is_header)
            rows = [split_line(line, self.separator) for line in lines]
            index = find_header(rows, is_header)
        self._offset = len("".join(raw[: index + 1]).encode())
        self.header_line = len("".join(raw[: index + 1]).encode().splitlines())
        self.header = self._checked(rows[index])

    def _checked(self, header: Row) -> Row:
        header = [header[0].removeprefix("# "), *header[1:]]
        for name, count in Counter(filter(None, header)).most_common(1):
            if count > 1:
                self.fail(f"the column '{name}' is repeated")
        return header

    def fail(self, cause: str, line: int | None = None) -> NoReturn:
        raise InputError(cause, self.path, int(line or self.header_line))

    def column(self, *names: str) -> int | None:
        """The column with one of these names, in any letter case."""
        found = [index for index, name in enumerate(self.header) if name.casefold() in names]
        if len(found) > 1:
            self.fail(f"the columns '{self.header[found[0]]}' and '{self.header[found[1]]}' mean the same")
        return found[0] if found else None

    def blocks(self) -> Iterator[Block]:
        with reading(self.path) as stream:
            stream.seek(self._offset)
            first_line, rows = self.header_line + 1, 0
            while chunk := _whole_lines(stream):
                block = Block(self, chunk, first_line)
                first_line += block.line_count
                rows += len(block.lines)
                if len(block.lines):
                    yield block
                size = Path(self.path).stat().st_size
                announce("Reading", stream.tell(), size if stream.tell() <= size else None)
        if not rows:
            self.fail("the table has a header but no rows")


def _records(lines: Iterator[str]) -> Iterator[str]:
    """Lines, joined where a quoted cell runs over a line break."""
    for line in lines:
        opens_cell = line.count('"') % 2 and re.search(r'(^|[,;\t])"[^"]*$', line.replace('""', ""))
        while opens_cell and line.count('"') % 2 and (more := next(lines, "")):
            line += more
        yield line


def _whole_lines(stream: IO[bytes]) -> bytes:
    chunk = stream.read(_BLOCK_BYTES) + stream.readline()
    if b'"' in chunk and chunk.count(b'"') % 2:
        chunk += stream.read()
    return chunk


class Block:
    """Some rows of a table. `lines` has the line number of each."""

    def __init__(self, table: Table, chunk: bytes, first_line: int) -> None:
        self.table, self._chunk = table, chunk
        self._digits = _digit_grid(chunk, len(table.header), table.separator)
        if self._digits is not None:
            self.line_count = len(self._digits)
            self.lines = np.arange(first_line, first_line + self.line_count)
        else:
            self._keep_filled_lines(first_line)

    def _keep_filled_lines(self, first_line: int) -> None:
        width, separator = len(self.table.header), self.table.separator.encode()
        lines = self._chunk.splitlines()
        self.line_count = len(lines)
        kept, numbers = [], []
        numbered = enumerate(lines, first_line)
        for number, line in numbered:
            if not line.lstrip(b' \t"' + separator) or (line[:1] == b"#" and line.count(separator) < width - 1):
                continue
            if b'"' in line or line.count(separator) != width - 1 or separator == b" ":
                while line.count(b'"') % 2 and (more := next(numbered, None)):
                    line += b"\n" + more[1]
                line = self._regular(line.decode(), number).encode()
            kept.append(line)
            numbers.append(number)
        self._chunk, self.lines = b"\n".join(kept), np.array(numbers, dtype=np.int64)

    def _regular(self, line: str, number: int) -> str:
        """polars would fill a short row with unknown cells, so the count is checked here."""
        header, separator = self.table.header, self.table.separator
        if line.count('"') % 2:
            self.table.fail("a quotation mark is never closed", number)
        cells = split_line(line, separator)
        if any(cells[len(header) :]) or any(header[len(cells) :]):
            self.table.fail(f"this row has {len(cells)} cells, but the header has {len(header)}", number)
        cells = (cells + [""] * len(header))[: len(header)]
        return separator.join('"' + cell.replace('"', '""') + '"' for cell in cells)

    def _parse(self, columns: Sequence[int], kind: Any) -> pl.DataFrame:
        import polars as pl

        wanted = set(columns)
        schema = {str(index): kind if index in wanted else pl.String for index in range(len(self.table.header))}
        decimal_comma = self.table.separator != "," and b"," in self._chunk
        frame = pl.read_csv(
            self._chunk, has_header=False, separator=self.table.separator, schema=schema, decimal_comma=decimal_comma
        )
        return frame.select(str(index) for index in columns)

    @cached_property
    def _text(self) -> pl.DataFrame:
        import polars as pl

        self._chunk.decode()
        return self._parse(range(len(self.table.header)), pl.String).select(pl.all().fill_null("").str.strip_chars())

    def texts(self, column: int) -> list[str]:
        if self._digits is not None:
            return list(self._digits[:, column].tobytes().decode())
        return self._text[str(column)].to_list()

    def numbers(self, columns: Sequence[int]) -> NDArray[Any]:
        """These columns as (rows, columns) numbers. Words such as TRUE are 0 or 1, and an unknown cell is NaN."""
        if self._digits is not None:
            adjacent = list(columns) == list(range(columns[0], columns[0] + len(columns)))
            return self._digits[:, slice(columns[0], columns[-1] + 1) if adjacent else columns] - np.uint8(ord("0"))
        import polars as pl

        try:
            return self._parse(columns, pl.Float32).to_numpy()
        except pl.exceptions.ComputeError:
            cells = self._text.select(str(column) for column in columns).unpivot()["value"]
        cleaned = cells.str.to_lowercase().replace(_WORDS).str.replace(",", ".").str.replace("\u2212", "-")
        numbers = cleaned.cast(pl.Float32, strict=False)
        if numbers.null_count():
            self.reject(numbers.is_null().to_numpy().reshape(len(columns), -1).T, columns, "is not a number")
        return numbers.to_numpy().reshape(len(columns), -1).T

    def reject(self, wrong: NDArray[np.bool_], columns: Sequence[int], cause: str) -> NoReturn:
        row, index = np.argwhere(wrong)[0]
        column = columns[index]
        self.table.fail(
            f"'{self.texts(column)[row]}' in the column '{self.table.header[column]}' {cause}", self.lines[row]
        )


def _digit_grid(chunk: bytes, width: int, separator: str) -> NDArray[np.uint8] | None:
    """If every cell is one digit, the bytes already are the table, and need no parsing."""
    ending = b"\r\n" if chunk.endswith(b"\r\n") else b"\n"
    length = 2 * width - 1 + len(ending)
    if len(chunk) % length:
        return None
    grid = np.frombuffer(chunk, dtype=np.uint8).reshape(-1, length)
    # Each cell and the byte after it, as one little-endian number.
    pairs = grid[:, : 2 * width].view("<u2")
    zeros = np.frombuffer((f"0{separator}" * (width - 1)).encode() + b"0" + ending[:1], dtype="<u2")
    if (pairs - zeros).max() > 9 or (grid[:, -1] != ord("\n")).any():
        return None
    return pairs.astype(np.uint8)
