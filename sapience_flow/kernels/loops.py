"""Which locals cross the edge of a parallel loop."""

import ast
from collections.abc import Iterator


def is_loop(node: ast.AST, *words: str) -> bool:
    """Whether this is a `for` over one of these names of the vocabulary."""
    match node:
        case ast.For(iter=ast.Call(ast.Name(word))):
            return word in words
    return False


def names(tree: ast.AST, use: type[ast.expr_context] = ast.expr_context) -> set[str]:
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return {name.id for name in found if isinstance(getattr(name, "ctx", ast.Load()), use)}


def loops(function: ast.FunctionDef, word: str) -> list[ast.For]:
    return [
        node for node in ast.walk(function) if isinstance(node, ast.For) and is_loop(node, word)
    ]


def locals_of(function: ast.FunctionDef) -> set[str]:
    return names(function, ast.Store) | {argument.arg for argument in function.args.args}


def gathers(function: ast.FunctionDef, loop: ast.For) -> bool:
    """Whether each lane may take something out of a `lanes` loop, such as its part of a sum."""
    return bool(leaks(function, loop, "sf_lanes") - names(loop.target))


def leaks(function: ast.FunctionDef, loop: ast.For, *words: str) -> set[str]:
    """The locals that a loop sets, and that its function also uses outside all such loops."""

    def outside(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.For) and is_loop(node, *words):
            yield from names(node) - names(node, ast.Store)
        elif isinstance(node, ast.Name | ast.arg):
            yield node.id if isinstance(node, ast.Name) else node.arg
        else:
            for child in ast.iter_child_nodes(node):
                yield from outside(child)

    own = {name for name in names(loop, ast.Store) if not name.startswith("sf_")}
    return own.intersection(outside(function))
