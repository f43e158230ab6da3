"""The `sapience` command. Results go to stdout and progress to stderr."""

import atexit
import gc
import signal
import sys

import typer

from ..errors import FlowError
from .look import check, list_, show
from .run import run

app = typer.Typer(
    help="Run, check and look at graphs of brain-inspired components.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run)
app.command()(check)
app.command()(show)
app.command("list")(list_)


def main() -> None:
    """A user's mistake exits with 2 and no traceback."""
    # Unwinding, as for Ctrl-C, lets a body be closed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    atexit.register(gc.freeze)  # Collecting numba's objects would delay every exit by 0.3 s.
    try:
        app(prog_name="sapience")
    except FlowError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
