"""Translate a kernel and its helpers, refusing what would not mean the same on both devices."""

import ast
import hashlib
import inspect
import math
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from ..authoring import intrinsics
from ..authoring.component import Component
from ..authoring.steps import is_kernel
from . import streams
from .lanes import share_among_lanes
from .loops import leaks
from .references import References
from .slots import STREAM, slots_of
from .translation import Function, Translation
from .vocabulary import ACROSS_LANES, CASTS, DRAWS, LOOPS, VOCABULARY, builtin, call

_UNSUPPORTED = (
    *(ast.Slice, ast.List, ast.Dict, ast.Set, ast.JoinedStr, ast.Starred, ast.keyword),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.NamedExpr, ast.Lambda),
    *(ast.With, ast.Try, ast.Raise, ast.Assert, ast.Match, ast.Delete, ast.Yield),
    *(ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Global, ast.Nonlocal),
)
_COUNTERS = (range, intrinsics.lanes, intrinsics.teams)

_translations: dict[tuple[type[Component], str, bool], Translation] = {}
_helpers: dict[tuple[type[Component] | None, FunctionType, bool], Translation] = {}


def translate(component: type[Component], step: str, *, parallel: bool) -> Translation:
    """A kernel for one lane or, if `parallel`, for many."""
    known = _translations.get((component, step, parallel))
    if known is None or not known.is_current():
        known = Translation(component, step)
        _Translator(known, getattr(component, step), parallel, ()).run()
        _translations[component, step, parallel] = known
    return known


def translate_all(components: Iterable[type[Component]], *, parallel: bool) -> list[Translation]:
    """Every kernel of these components."""
    steps = ((c, name) for c in components for name, step in c._steps.items() if is_kernel(step))
    return [translate(component, name, parallel=parallel) for component, name in steps]


class _Translator(References):
    """Translates one function. It is `shared` if all lanes run it together."""

    def __init__(
        self, result: Translation, source: FunctionType, shared: bool, callers: tuple[object, ...]
    ) -> None:
        super().__init__(result, source, is_step=not callers)
        self.shared, self.callers = shared, callers
        self.loops: list[ast.For | ast.While] = []
        self.lane_loops: list[ast.For] = []
        self.team_loops: list[ast.For] = []
        """All of them so far, open or not."""
        self.per_lane: set[str] = set()
        """Locals that a `lanes` loop has left with a different value in each lane."""
        self.draws = 0

    def run(self) -> Function:
        tree, signature = self.tree, self.tree.args
        if self.source in self.callers:
            self.refuse(tree, "A kernel cannot recurse. Use a loop.")
        if signature.defaults or signature.kwonlyargs or signature.vararg or signature.kwarg:
            self.refuse(tree, "A kernel or helper takes plain arguments with no defaults.")
        own = [name for name in self.arguments if name in self.locals]
        if own and not self.callers:
            self.refuse(tree, f"A step takes only self. Declare '{own[0]}' as a port.")
        statements = tree.body[1:] if ast.get_docstring(tree) else tree.body
        body = [self.visit(statement) for statement in statements] or [ast.Pass()]
        if self.draws and self.callers:
            own.append("sf_stream0")
        elif self.draws:
            body = self.open_stream() + body
        slots = sorted(self.slots)
        names = [*own, *(slot.name for slot in slots)]
        tree.args = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
        tree.body = body
        for loop in self.team_loops:
            for name in sorted(leaks(tree, loop, *LOOPS["teams"])):
                message = f"'{name}' is set in an sf.teams loop, so it cannot be used outside it."
                self.refuse(loop, f"{message} Keep each turn's result in an array.")
        tree.body = share_among_lanes(body) if self.shared else body
        tree.decorator_list, tree.returns = [], None
        text, file = ast.unparse(ast.fix_missing_locations(tree)), self.source.__code__.co_filename
        tree.name = f"sf_{tree.name}_{hashlib.sha256(text.encode()).hexdigest()[:16]}"
        function = Function(tree, text, file, slots, self.draws > 0)
        self.result.functions[self.source, self.shared] = function
        return function

    def open_stream(self) -> list[ast.stmt]:
        """Start a kernel by taking a fresh stream, and counting the call."""
        (slot,) = slots_of(self.result.component, STREAM)
        self.slots.add(slot)
        branch = self.helper(streams.branch, shared=False).tree.name
        opening = ast.parse(
            f"sf_stream0 = {branch}({slot.name}[0], sf_int64({slot.name}[1]))\n"
            f"{slot.name}[1] += sf_uint64(1)"
        )
        return ast.increment_lineno(opening, self.tree.lineno - 1).body

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.For | ast.While) and node.orelse:
            self.refuse(node, "A kernel's loop has no else. Use a flag.")
        if isinstance(node, _UNSUPPORTED):
            what = f"`{ast.unparse(node).splitlines()[0]}`"
            self.refuse(node, f"A kernel cannot use {what}. Write loops over single numbers.")
        return ast.copy_location(super().visit(node), node)

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if isinstance(node.ctx, ast.Store):
            (self.per_lane.add if self.lane_loops else self.per_lane.discard)(node.id)
        elif node.id in self.per_lane and not self.lane_loops:
            message = f"Each lane has its own '{node.id}'. Combine them with sf.total or its kin."
            self.refuse(node, message)
        return super().visit_Name(node)

    def reference(self, node: ast.Name | ast.Attribute) -> ast.expr:
        resolved = super().reference(node)
        if isinstance(node.ctx, ast.Store) and self.lane_loops:
            message = f"Lanes would race to write {ast.unparse(node)}. Use a local and sf.total."
            self.refuse(node, message)
        if isinstance(node.ctx, ast.Store) and any(loop in self.team_loops for loop in self.loops):
            self.refuse(node, f"Teams would race to write {ast.unparse(node)}. Use an array.")
        return resolved

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Name("print" | "breakpoint")):
                self.result.debugging = f"{self.source.__code__.co_filename}:{node.lineno}"
                return node
        return self.generic_visit(node)

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if len(node.targets) > 1:
            self.refuse(node, "A kernel cannot chain assignments. Write one to a line.")
        value = self.visit(node.value)
        return ast.Assign([self.visit(node.targets[0])], value)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        return (
            self.visit_Assign(ast.Assign([node.target], node.value)) if node.value else ast.Pass()
        )

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if isinstance(node.target, ast.Name) and node.target.id in self.locals:
            self.visit(ast.copy_location(ast.Name(node.target.id, ast.Load()), node))
        return self.generic_visit(node)

    def visit_Break(self, node: ast.Break | ast.Return) -> ast.AST:
        leaves = self.loops[-1:] if isinstance(node, ast.Break) else self.loops
        if any(loop in self.lane_loops for loop in leaves):
            self.refuse(node, "One lane cannot end an sf.lanes loop for all. Use range.")
        if any(loop in self.team_loops for loop in leaves):
            self.refuse(node, "One team cannot end an sf.teams loop for all. Use range.")
        return self.generic_visit(node)

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return self.visit_Break(node)

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        terms = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        links: list[ast.expr] = [ast.Compare(left, [op], [right]) for left, op, right in terms]
        return ast.BoolOp(ast.And(), links) if len(links) > 1 else node

    def visit_While(self, node: ast.While) -> ast.AST:
        self.loops.append(node)
        self.generic_visit(node)
        self.loops.pop()
        return node

    def visit_For(self, node: ast.For) -> ast.AST:
        counter = isinstance(node.iter, ast.Call) and self.outside(node.iter.func)
        if counter not in _COUNTERS or not isinstance(node.target, ast.Name):
            self.refuse(
                node, "A kernel loops with `for i in range(...)`, `sf.lanes` or `sf.teams`."
            )
        node.iter, outer = self.visit(node.iter), self.lane_loops
        self.loops.append(node)
        self.lane_loops = [*outer, node] if counter is intrinsics.lanes else outer
        self.team_loops += [node] if counter is intrinsics.teams else []
        self.visit(node.target)
        draws, stream = self.draws, ast.Name(f"sf_stream{len(self.loops)}", ast.Store())
        node.body = [self.visit(statement) for statement in node.body]
        self.lane_loops = outer
        self.loops.pop()
        if self.draws > draws:
            turn = self.branch(self.stream_at(node), ast.Name(node.target.id, ast.Load()))
            node.body.insert(0, ast.Assign([stream], turn))
        return node

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if path := self.member_path(node.func):
            target = self.result.look_up(self.result.component, path)
        else:
            target = self.outside(node.func)
        shared = self.shared and not self.lane_loops
        word, per_lane = VOCABULARY.get(target) if callable(target) else None, self.per_lane
        self.per_lane = set() if word in ACROSS_LANES else per_lane
        arguments = [self.visit(argument) for argument in (*node.args, *node.keywords)]
        self.per_lane = per_lane
        if word:
            if (word != "sync" and not arguments) or (word in ("lanes", "teams") and arguments[2:]):
                self.refuse(node, f"`{ast.unparse(node.func)}` takes another number of arguments.")
            if word in CASTS and isinstance(node.args[0], ast.Constant):
                arguments = [ast.Constant(node.args[0].value)]
            result = builtin(word, arguments, shared)
            return call("sf_int64", result) if target in (math.floor, math.ceil) else result
        if not inspect.isfunction(target) or target.__module__.startswith("numpy"):
            self.refuse(
                node,
                f"A kernel cannot call `{ast.unparse(node.func)}`. It can call math functions, "
                "min, max, abs, len, the sf kernel functions, and functions of your own.",
            )
        if target in DRAWS:
            draw = self.helper(DRAWS[target], shared=False)
            return call(draw.tree.name, self.stream_at(node), *arguments)
        callee = self.helper(target, shared=shared)
        arguments += [self.stream_at(node)] if callee.draws else []
        arguments += map(self.take, callee.slots)
        if len(arguments) != len(callee.tree.args.args):
            self.refuse(node, f"`{ast.unparse(node.func)}` takes another number of arguments.")
        return call(callee.tree.name, *arguments)

    def helper(self, source: Callable[..., object], *, shared: bool) -> Function:
        assert isinstance(source, FunctionType)
        is_method = source.__code__.co_varnames[:1] == ("self",)
        key = (self.result.component if is_method else None, source, shared)
        known = _helpers.get(key)
        if known is None or not known.is_current():
            known = Translation(self.result.component, self.result.step)
            _Translator(known, source, shared, (*self.callers, self.source)).run()
            _helpers[key] = known
        return self.result.include(known)

    def stream_at(self, node: ast.AST) -> ast.expr:
        """A stream for this place alone, below that of the present turn of the loop around it."""
        if any(isinstance(loop, ast.While) for loop in self.loops):
            self.refuse(node, "A kernel cannot draw in a while loop. Use for, with break.")
        self.draws += 1
        return self.branch(
            ast.Name(f"sf_stream{len(self.loops)}", ast.Load()), ast.Constant(self.draws)
        )

    def branch(self, stream: ast.expr, index: ast.expr) -> ast.expr:
        return call(self.helper(streams.branch, shared=False).tree.name, stream, index)
