"""Tables for a terminal and for a spreadsheet, in which a user's text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence

from rich.cells import cell_len


def table(titles: Sequence[str], rows: Iterable[Sequence[object]], *, left: int = 1) -> str:
    """The first `left` columns are set to the left, and the rest to the right."""
    lines = [[printable(cell) for cell in row] for row in (titles, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]

    def padded(column: int, cell: str) -> str:
        padding = " " * (widths[column] - cell_len(cell))
        return cell + padding if column < left else padding + cell

    return "\n".join(
        "  ".join(map(padded, range(len(line)), line, strict=True)).rstrip() for line in lines
    )


def printable(value: object) -> str:
    """With line breaks and a terminal's control codes spelt out."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(value))


def to_csv(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Text that a spreadsheet would take for a formula gets an apostrophe before it."""

    def guarded(cell: object) -> object:
        risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if risky else cell

    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerows(map(guarded, row) for row in (titles, *rows))
    return text.getvalue()
