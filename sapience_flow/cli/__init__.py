"""The `sapience` command. Results go to stdout and progress to stderr."""

import atexit
import gc
import os
import signal
import sys

import typer

from ..errors import FlowError
from .look import check, diff, list_, schema, show
from .run import run
from .study import bench, compare, report

app = typer.Typer(
    help="Run, look at and compare graphs of brain-inspired components.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (run, check, show, diff, report, compare, bench, schema):
    app.command()(command)
app.command("list")(list_)


def main() -> None:
    """Ready the process, and run the command."""
    # Unwinding, as for Ctrl-C, lets a body be closed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Simulators written in C print to descriptor 1, so results get a descriptor of their own.
    sys.stdout = os.fdopen(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace")
    os.dup2(2, 1)
    atexit.register(gc.freeze)  # Collecting numba's objects would delay every exit by 0.3 s.
    gc.set_threshold(100_000)  # And starting up makes far more objects than garbage.
    execute(sys.argv[1:])


def execute(arguments: list[str]) -> None:
    """A user's mistake exits with 2 and no traceback."""
    try:
        app(arguments, prog_name="sapience")
    except FlowError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
