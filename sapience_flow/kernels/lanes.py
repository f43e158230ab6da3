"""Keep a translated function sequential in meaning when many lanes run it together."""

import ast
from collections.abc import Iterator
from itertools import count

from .vocabulary import call


def share_among_lanes(body: list[ast.stmt]) -> list[ast.stmt]:
    """Put barriers around parallel loops, and leave each write that all reach to the first lane."""
    return _share(body, count())


def _share(body: list[ast.stmt], names: Iterator[int]) -> list[ast.stmt]:
    shared: list[ast.stmt] = []
    for statement in body:
        match statement:
            case ast.For(iter=ast.Call(func=ast.Name("sf_lanes"))):
                shared += _fenced(statement)
            case ast.For(iter=ast.Call(func=ast.Name("sf_teams"))):
                statement.body = _share(statement.body, names)
                shared += _fenced(statement)
            case ast.For() | ast.While() | ast.If():
                statement.body = _share(statement.body, names)
                statement.orelse = _share(statement.orelse, names)
                shared.append(statement)
            case ast.Assign() | ast.AugAssign():
                shared += _assignment(statement, names)
            case _:
                shared.append(statement)
    pairs = zip(shared, [None, *shared], strict=False)
    return [this for this, before in pairs if not (_is_barrier(this) and _is_barrier(before))]


def _is_barrier(statement: ast.stmt | None) -> bool:
    return isinstance(statement, ast.Expr) and ast.unparse(statement) == "sf_sync()"


def _assignment(statement: ast.Assign | ast.AugAssign, names: Iterator[int]) -> list[ast.stmt]:
    """All lanes work out the value and the position, which may need them all. One stores it."""
    before: list[ast.stmt] = []
    writes: list[ast.stmt] = []

    def temporary() -> tuple[ast.Name, ast.Name]:
        name = f"sf_value{next(names)}"
        return ast.Name(name, ast.Store()), ast.Name(name, ast.Load())

    def computed(value: ast.expr) -> ast.Name:
        store, load = temporary()
        before.append(ast.copy_location(ast.Assign([store], value), statement))
        return load

    def position(target: ast.Subscript) -> ast.Subscript:
        indices = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
        fixed = [i if isinstance(i, ast.Name | ast.Constant) else computed(i) for i in indices]
        index = ast.Tuple([*fixed], ast.Load()) if fixed[1:] else fixed[0]
        return ast.copy_location(ast.Subscript(target.value, index, ast.Store()), statement)

    match statement:
        case ast.AugAssign(target=ast.Subscript() as target):
            writes.append(ast.AugAssign(position(target), statement.op, computed(statement.value)))
        case ast.Assign(targets=[ast.Subscript() as target]):
            value = computed(statement.value)
            writes.append(ast.Assign([position(target)], value))
        case ast.Assign(targets=[ast.Tuple(targets)]):
            stores, loads = zip(*(temporary() for _ in targets), strict=True)
            unpack = ast.Assign([ast.Tuple([*stores], ast.Store())], statement.value)
            each = [ast.Assign([t], value) for t, value in zip(targets, loads, strict=True)]
            first, *rest = (ast.copy_location(part, statement) for part in (unpack, *each))
            return [first, *_share([*rest], names)]
        case _:
            return [statement]
    return before + _fenced(ast.If(call("sf_first_lane"), writes, []))


def _fenced(statement: ast.stmt) -> list[ast.stmt]:
    return [ast.Expr(call("sf_sync")), statement, ast.Expr(call("sf_sync"))]
