"""Reading a function's source, and the names that it takes from outside."""

import ast
import builtins
import inspect
from collections import ChainMap
from functools import cache, reduce
from types import CodeType, FunctionType

from ..errors import FlowError

MISSING = object()


def parse(function: FunctionType) -> ast.FunctionDef:
    """A fresh syntax tree of the function, numbered as in its file."""
    code = function.__code__
    text, line = _read(code)
    indented = text[0].isspace()
    try:
        tree = ast.parse("\n" * (line - 1 - indented) + ("if True:\n" if indented else "") + text)
    except SyntaxError:
        tree = ast.Module([], [])
    found = next((node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)), None)
    if found is None or found.name != code.co_name:
        raise FlowError(
            f"{code.co_filename}:{line}: there is no `def {code.co_name}` here to compile. "
            "Write it with def, or reload the file if it has changed since it was imported."
        )
    return found


def look_up(scope: object, dotted: tuple[str, ...]) -> object:
    """What a name such as `math.exp` means just now in a function or a class, or `MISSING`."""
    if isinstance(scope, FunctionType):
        cells = zip(scope.__code__.co_freevars, scope.__closure__ or (), strict=True)
        closure = {name: cell.cell_contents for name, cell in cells}
        names = ChainMap(closure, scope.__globals__, vars(builtins))
        scope, dotted = names.get(dotted[0], MISSING), dotted[1:]
    return reduce(lambda owner, name: getattr(owner, name, MISSING), dotted, scope)


@cache
def _read(code: CodeType) -> tuple[str, int]:
    try:
        lines, line = inspect.getsourcelines(code)
    except OSError:
        raise FlowError(
            f"The source of {code.co_qualname} cannot be read, so it cannot be compiled. "
            "Define it in a file or a notebook cell."
        ) from None
    return "".join(lines), line
