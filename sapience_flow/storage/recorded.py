"""Reading recorded data, time first: .npy, .npz, and tables of text."""

import csv
import re
import zipfile
from pathlib import Path

import numpy as np

from ..authoring.types import Array
from ..errors import FlowError, suggest

_MISSING = {"na", "n/a", "#n/a", "null", "none", "-", "?"}
_FLAGS = {"true": "1", "false": "0"}
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")

Row = tuple[int, list[str]]


def read_recording(source: str, name: str, width: int | None) -> Array:
    """The values for the input `name`, which takes `width` numbers a tick if that is known.

    `file.npz:key` picks one array of several, if none has the input's name.
    """
    file, key = source.rsplit(":", 1) if ".npz:" in source else (source, None)
    path = Path(file)
    try:
        if path.suffix.lower() in (".npy", ".npz"):
            return _read_numpy(path, key, name)
        return _read_table(path.read_text(encoding="utf-8-sig"), width)
    except UnicodeError:
        raise FlowError(f"{file}: it is not UTF-8 text. Save it as CSV in UTF-8.") from None
    except OSError as error:
        raise FlowError(f"{file}: {error.strerror or error}.") from error
    except (ValueError, EOFError, zipfile.BadZipFile, csv.Error) as error:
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


def _read_table(text: str, width: int | None) -> Array:
    """One row for each tick. Whatever could be read in two ways is refused."""
    lines = text.splitlines()
    first = next((line for line in lines if line.strip()), "")
    delimiter = next((mark for mark in ";\t," if mark in first), " " if width != 1 else ";")
    if width == 1 and delimiter == "," and not _is_header(first.split(",")):
        delimiter = ";"  # One number a line: a comma can only be inside it.
    reader = csv.reader(
        map(str.strip, lines) if delimiter == " " else lines,
        delimiter=delimiter,
        skipinitialspace=True,
    )
    rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    header = rows.pop(0)[1] if rows and _is_header(rows[0][1]) else None
    if not rows:
        raise FlowError("it has no rows of numbers.")
    if header and not header[0]:
        raise FlowError("its first column has no name, so it looks like an index. Remove it.")
    columns = len(header or rows[0][1]) if delimiter != " " else len(rows[0][1])
    for line, cells in rows:
        if len(cells) != columns:
            raise FlowError(f"line {line} has {len(cells)} values, where {columns} are expected.")
    if not header:
        _refuse_ambiguous(rows, delimiter, width)
    point = _decimal_mark(rows, delimiter)
    numbers = [[_number(cell, point, line) for cell in cells] for line, cells in rows]
    return np.array(numbers)


def _is_header(cells: list[str]) -> bool:
    """Names start with no digit or sign, and are no word for a number or for a missing one."""
    names = [cell.strip(' "').lower() for cell in cells]
    numeric = re.compile(r"[-+\u2212.,\d].*|nan|inf(inity)?|true|false")
    return not any(numeric.fullmatch(name) or name in _MISSING for name in names)


def _refuse_ambiguous(rows: list[Row], delimiter: str, width: int | None) -> None:
    first = rows[0][1]
    whole = all(re.fullmatch(r"[+-]?\d+", cell) for _, cells in rows for cell in cells)
    if first == [str(i) for i in range(len(first))] and not whole:
        raise FlowError("its first row may be column numbers or data. Give it a header of names.")
    if whole and delimiter == "," and len(first) == 2 and width is None:
        raise FlowError(f"{','.join(first)} may be one number or two. Give the file a header.")


def _decimal_mark(rows: list[Row], delimiter: str) -> str:
    """A comma or a point, whichever the cells use, unless it might be separating thousands."""
    marked = {
        mark: [(line, cell) for line, cells in rows for cell in cells if mark in cell]
        for mark in ",."
    }
    if marked[","] and marked["."]:
        line, cell = marked[","][0]
        raise FlowError(f"line {line} has {cell}, and others have points. Use one decimal mark.")
    mark = "," if marked[","] else "."
    suspect = marked[mark] if mark == "," or (delimiter == ";" and len(rows[0][1]) > 1) else []
    if suspect and all(_MAYBE_THOUSANDS.fullmatch(cell) for _, cell in suspect):
        line, cell = suspect[0]
        raise FlowError(
            f"line {line}: {cell} may be thousands or a fraction. Write it another way."
        )
    return mark


def _number(cell: str, point: str, line: int) -> float:
    text = _FLAGS.get(cell.lower(), cell).replace(point, ".").replace("\u2212", "-")
    try:
        return int(text) if text.lstrip("+-").isdecimal() and len(text) < 19 else float(text)
    except ValueError:
        fault = f"has '{cell}', which is not a number" if cell else "has an empty cell"
        raise FlowError(f"line {line} {fault}.") from None
