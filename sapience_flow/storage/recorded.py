"""Reading recorded data, time first: .npy, .npz, and tables of text."""

import csv
import re
import zipfile
import zlib
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from ..authoring.types import Array
from ..errors import FlowError, suggest

_MISSING = {"na", "n/a", "#n/a", "null", "none", "nat", "-", "?"}
_FLAGS = {"true": "1", "false": "0"}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Row = tuple[int, list[str]]


def read_recording(source: str, name: str, width: int | None, *, gaps: bool = False) -> Array:
    """The values for the input `name`, which takes `width` numbers a tick if that is known.

    `file.npz:key` picks one array of several, if none has the input's name. With `gaps`, a table's
    empty cells are masked.
    """
    file, key = source.rsplit(":", 1) if ".npz:" in source else (source, None)
    path = Path(file)
    try:
        if path.suffix.lower() in (".npy", ".npz"):
            return _read_numpy(path, key, name)
        return _read_table(path.read_text(encoding="utf-8-sig"), width, gaps)
    except UnicodeError:
        raise FlowError(f"{file}: it is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except OSError as error:
        raise FlowError(f"{file}: {error.strerror or error}.") from error
    except (ValueError, EOFError, zipfile.BadZipFile, zlib.error, csv.Error) as error:
        raise FlowError(f"{file}: it cannot be read as numbers. {error}") from error
    except FlowError as error:
        raise FlowError(f"{file}: {error}") from None


def _read_numpy(path: Path, key: str | None, name: str) -> Array:
    with path.open("rb") as file:
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        key = key or (loaded.files[0] if len(loaded.files) == 1 else name)
        if key not in loaded.files:
            hint = suggest(key, loaded.files)
            raise FlowError(f"it has no array '{key}'. Pick one as {path.name}:KEY. {hint}")
        return np.asarray(loaded[key])


def _read_table(text: str, width: int | None, gaps: bool) -> Array:
    """One row for each tick. Whatever could be read in two ways is refused."""
    lines = text.splitlines()
    delimiter = _delimiter(next((line for line in lines if line.strip()), ""), width)
    rows = _rows(lines, delimiter, gaps)
    header = rows.pop(0)[1] if rows and _is_header(rows[0][1]) else None
    if not (rows and rows[0][1]):
        raise FlowError("it has no rows of numbers.")
    _refuse_gaps(rows, lines)
    if header and not header[0]:
        raise FlowError("its first column has no name, so it looks like an index. Remove it.")
    columns = len(header if header and header[0] != "#" else rows[0][1])
    for line, cells in rows:
        if len(cells) != columns:
            raise FlowError(f"line {line} has {len(cells)} values, where {columns} are expected.")
    if width not in (None, columns):
        raise FlowError(f"it has {columns} columns, and the input takes {width}.")
    if not header:
        _refuse_ambiguous(rows, delimiter, width)
    numbers = [
        [0 if gaps and not cell else _number(cell, line) for cell in cells] for line, cells in rows
    ]
    _check_decimal_marks(rows, semicolons=delimiter == ";" and columns > 1)
    empty = np.array([[not cell for cell in cells] for _, cells in rows])
    return np.ma.MaskedArray(numbers, empty) if empty.any() else np.array(numbers)


def _delimiter(first: str, width: int | None) -> str:
    """With one number a line, a comma can only be inside it."""
    if width == 1 and not ("," in first and _is_header(first.split(","))):
        return ";"
    return next((mark for mark in ";\t," if mark in first), " ")


def _rows(lines: list[str], delimiter: str, gaps: bool) -> list[Row]:
    """The cells of each line, less empty columns and, unless there may be `gaps`, empty rows."""
    lines = [line.strip() for line in lines] if delimiter == " " else lines
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    used = {column for _, cells in rows for column, cell in enumerate(cells) if cell}
    return [
        (line, [cell for column, cell in enumerate(cells) if column in used])
        for line, cells in rows
        if any(cells) or (gaps and (len(cells) > 1 or lines[line - 1].strip()))
    ]


def _is_header(cells: list[str]) -> bool:
    """Names start with no digit or sign, and are no word for a number or for a missing one."""
    names = [cell.strip(' "').lower() for cell in cells]
    numeric = re.compile(r"[-+\u2212.,\d].*|nan|inf(inity)?|true|false|#.*[!?]")
    return not any(numeric.fullmatch(name) or name in _MISSING for name in names)


def _refuse_gaps(rows: list[Row], lines: list[str]) -> None:
    """A blank line is spacing. But a row of empty cells, or a gap in one column, may be a tick."""
    gaps = [range(above + 1, below) for (above, _), (below, _) in pairwise(rows)]
    uneven = len(rows[0][1]) == 1 and len({len(gap) for gap in gaps}) > 1
    for line in chain.from_iterable(gaps):
        if uneven or lines[line - 1].strip():
            raise FlowError(f"line {line} is empty, and may be a missing tick. Fill or delete it.")


def _refuse_ambiguous(rows: list[Row], delimiter: str, width: int | None) -> None:
    first = rows[0][1]
    whole = all(re.fullmatch(r"[+-]?\d+", cell) for _, cells in rows for cell in cells)
    if first == [str(i) for i in range(len(first))] and (len(first) > 1 or not whole):
        raise FlowError("its first row may be column numbers or data. Give it a header of names.")
    if whole and delimiter == "," and len(first) == 2 and width is None:
        raise FlowError("its rows may each be one number or two. Give the file a header.")


def _check_decimal_marks(rows: list[Row], *, semicolons: bool) -> None:
    """A mark might be separating thousands, as a point does where semicolons separate cells."""
    cells = [(line, cell) for line, row in rows for cell in row]
    commas, points = ([(line, cell) for line, cell in cells if mark in cell] for mark in ",.")
    if commas and points:
        line, cell = commas[0]
        raise FlowError(f"line {line} has {cell}, and others have points. Use one decimal mark.")
    suspects = commas or (points if semicolons else [])
    if suspects and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in suspects):
        line, cell = suspects[0]
        raise FlowError(
            f"line {line}: {cell} may be thousands or a fraction. Write it another way."
        )


def _number(cell: str, line: int) -> float:
    text = _FLAGS.get(cell.lower(), cell).replace(",", ".").replace("\u2212", "-")
    try:
        return (
            int(text) if text.lstrip("+-").isdecimal() and abs(int(text)) < 2**63 else float(text)
        )
    except ValueError:
        fault = f"has '{cell}', which is not a number" if cell else "has an empty cell"
        raise FlowError(f"line {line} {fault}.") from None
