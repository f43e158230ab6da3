"""Close a function: each name that is not a local becomes a slot or a literal number."""

import ast
import copy
import inspect
from functools import cached_property
from types import FunctionType
from typing import NoReturn

import numpy as np

from ..authoring.parameters import declared_parameters
from ..authoring.types import Sparse
from ..errors import FlowError, suggest
from .slots import SIZE, Slot, slots_of
from .source import MISSING, parse
from .translation import Translation
from .vocabulary import call


class References(ast.NodeTransformer):
    """Resolves the names in one function, and gathers the slots that it needs."""

    def __init__(self, result: Translation, source: FunctionType, *, is_step: bool) -> None:
        self.result, self.source = result, source
        self.tree = parse(source)
        self.arguments = [argument.arg for argument in self.tree.args.args]
        self.is_method = self.arguments[:1] == ["self"]
        self.named_members = self.arguments if is_step and not self.is_method else []
        self.locals = {*source.__code__.co_varnames} - {"self", *self.named_members}
        self.slots: set[Slot] = set()

    def refuse(self, node: ast.AST, message: str) -> NoReturn:
        line = getattr(node, "lineno", self.tree.lineno)
        raise FlowError(f"{self.source.__code__.co_filename}:{line}: {message}")

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        return self.literal(node, node.value)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return node if node.id in self.locals else self.reference(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        if node.attr == "shape":
            return ast.Attribute(self.visit(node.value), "shape", node.ctx)
        owner = _dotted(node.value)
        is_ours = not owner or (len(owner) == 1 and owner[0] in self.locals)
        if is_ours and node.attr in Sparse._fields and isinstance(node.ctx, ast.Load):
            half = ast.Constant(Sparse._fields.index(node.attr))
            return ast.Subscript(self.visit(node.value), half, node.ctx)
        return self.reference(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        if self.is_sparse(node.value):  # A row of a sparse port is the pair of its halves' rows.
            if isinstance(node.ctx, ast.Store):
                self.refuse(node, "A kernel writes a sparse port through .indices and .values.")
            halves = (ast.Attribute(node.value, half, ast.Load()) for half in Sparse._fields)
            rows = (ast.Subscript(half, copy.deepcopy(node.slice), ast.Load()) for half in halves)
            return ast.Tuple([self.visit(ast.copy_location(row, node)) for row in rows], ast.Load())
        if self.member_path(node.value) == ("sizes",):
            name, sizes = getattr(node.slice, "value", None), self.result.component._size_names
            if name not in sizes:
                self.refuse(node, f"There is no such size. {suggest(name, sizes)}")
            return self.take(Slot(str(name), SIZE, "int64", constant=True))
        for index in node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]:
            if isinstance(index, ast.UnaryOp) and isinstance(index.op, ast.USub):
                self.refuse(node, "A kernel cannot count from the end. Use len(...) - 1.")
        self.generic_visit(node)
        if isinstance(node.ctx, ast.Store):
            for slot in self.slots:
                if slot.name == ast.unparse(node.value):
                    self.require_writable(node, slot)
        return node

    def is_sparse(self, node: ast.expr) -> bool:
        path = self.member_path(node)
        return len(path) == 1 and len(slots_of(self.result.component, path[0])) == 2

    def reference(self, node: ast.Name | ast.Attribute) -> ast.expr:
        """A port, state, parameter or constant."""
        path = self.member_path(node)
        if not path:
            return self.literal(node, self.outside(node))
        slots = slots_of(self.result.component, path[0])
        if not slots:
            return self.class_constant(node, path)
        if self.is_sparse(node) and isinstance(node.ctx, ast.Load):
            return ast.Tuple([*map(self.take, slots)], ast.Load())
        forms = [(*path[:1], half) for half in Sparse._fields] if len(slots) == 2 else [path[:1]]
        if path not in forms:
            valid = " or ".join(".".join(("self", *form)) for form in forms)
            self.refuse(node, f"A kernel cannot use `{ast.unparse(node)}`. Use {valid}.")
        slot = slots[forms.index(path)]
        if isinstance(node.ctx, ast.Store):
            self.require_writable(node, slot)
            if slot.rank:
                self.refuse(
                    node, f"A kernel writes '{slot.member}' one entry at a time, in a loop."
                )
        if slot.constant or slot.rank:
            return self.take(slot)
        return ast.Subscript(self.take(slot), ast.Constant(0), node.ctx)

    def class_constant(self, node: ast.expr, path: tuple[str, ...]) -> ast.expr:
        component, name = self.result.component, path[0]
        attribute = inspect.getattr_static(component, name, MISSING)
        if name in declared_parameters(component) or isinstance(
            attribute, property | cached_property
        ):
            message = "A kernel takes a parameter or a property only if it is annotated as a number"
            self.refuse(node, f"{message}, and '{name}' is not. Add a property that is.")
        if attribute is MISSING:
            hint = suggest(name, {*component._members, *declared_parameters(component)})
            self.refuse(node, f"'{name}' is not a port, state, parameter or property. {hint}")
        return self.literal(node, self.result.look_up(component, path))

    def literal(self, node: ast.expr, value: object) -> ast.expr:
        value = value.item() if isinstance(value, np.generic) else value
        if value is None or isinstance(value, int):
            return ast.Constant(value if value is None or isinstance(value, bool) else int(value))
        if not isinstance(value, float):
            self.refuse(node, f"A constant must be a number, unlike `{ast.unparse(node)}`.")
        return call("sf_real", ast.Constant(value))

    def take(self, slot: Slot) -> ast.Name:
        self.slots.add(slot)
        return ast.Name(slot.name, ast.Load())

    def require_writable(self, node: ast.expr, slot: Slot) -> None:
        if not slot.writable:
            self.refuse(node, f"'{slot.member}' is read-only. Write to an output or to state.")

    def member_path(self, node: ast.expr) -> tuple[str, ...]:
        """What follows `self.`, if the expression names something of the component's."""
        path = _dotted(node)
        if path and path[0] in self.named_members:
            return path
        return path[1:] if self.is_method and path[:1] == ("self",) else ()

    def outside(self, node: ast.expr) -> object:
        """What a global or an enclosing function's variable holds."""
        path = _dotted(node)
        outer = path and path[0] not in self.locals
        value = self.result.look_up(self.source, path) if outer else MISSING
        if value is MISSING:
            self.refuse(node, f"A kernel cannot use `{ast.unparse(node)}`: it is not known here.")
        return value


def _dotted(node: ast.expr) -> tuple[str, ...]:
    """`a.b.c` as its names; nothing for any other expression."""
    if isinstance(node, ast.Attribute) and (owner := _dotted(node.value)):
        return (*owner, node.attr)
    return (node.id,) if isinstance(node, ast.Name) else ()
