"""Keep a translated function sequential in meaning when many lanes run it together."""

import ast
from collections.abc import Iterator
from itertools import count


def share_among_lanes(body: list[ast.stmt]) -> list[ast.stmt]:
    """Put barriers around `lanes` loops, and leave each write outside them to the first lane."""
    return _share(body, count())


def _share(body: list[ast.stmt], names: Iterator[int]) -> list[ast.stmt]:
    shared: list[ast.stmt] = []
    for statement in body:
        match statement:
            case ast.For(iter=ast.Call(func=ast.Name("sf_lanes"))):
                shared += _fenced(statement)
            case ast.For() | ast.While() | ast.If():
                statement.body = _share(statement.body, names)
                statement.orelse = _share(statement.orelse, names)
                shared.append(statement)
            case ast.Assign() | ast.AugAssign():
                shared += _assignment(statement, names)
            case _:
                shared.append(statement)
    return shared


def _assignment(statement: ast.Assign | ast.AugAssign, names: Iterator[int]) -> list[ast.stmt]:
    """All lanes work out the value and the position, which may need them all. One stores it."""
    before: list[ast.stmt] = []
    writes: list[ast.stmt] = []

    def temporary() -> ast.Name:
        return ast.Name(f"sf_value{next(names)}")

    def computed(value: ast.expr) -> ast.Name:
        before.append(ast.Assign([name := temporary()], value))
        return name

    def position(target: ast.Subscript) -> ast.Subscript:
        indices = target.slice.elts if isinstance(target.slice, ast.Tuple) else [target.slice]
        fixed = [i if isinstance(i, ast.Name | ast.Constant) else computed(i) for i in indices]
        return ast.Subscript(target.value, ast.Tuple([*fixed]) if fixed[1:] else fixed[0])

    match statement:
        case ast.AugAssign(target=ast.Subscript() as target):
            writes.append(ast.AugAssign(position(target), statement.op, computed(statement.value)))
        case ast.Assign(targets=[ast.Subscript() as target]):
            value = computed(statement.value)
            writes.append(ast.Assign([position(target)], value))
        case ast.Assign(targets=[ast.Tuple(targets)]):
            values = [temporary() for _ in targets]
            each = [ast.Assign([t], value) for t, value in zip(targets, values, strict=True)]
            return [ast.Assign([ast.Tuple([*values])], statement.value), *_share([*each], names)]
        case _:
            return [statement]
    return before + _fenced(ast.If(ast.parse("sf_first_lane()", mode="eval").body, writes, []))


def _fenced(statement: ast.stmt) -> list[ast.stmt]:
    return [*ast.parse("sf_sync()").body, statement, *ast.parse("sf_sync()").body]
