"""Turn a document into nodes, ports and wires, with subgraphs and `$params` expanded."""

import math
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from ..authoring.component import NODE_KEYS
from ..authoring.members import Input, Member, Output, Table
from ..authoring.parameters import validate
from ..authoring.sizes import Sizes
from ..authoring.types import symbols
from ..errors import FlowError, GraphError, suggest
from . import bundles
from .catalogue import Catalogue
from .document import Document, Edge
from .overlay import as_overlay
from .plan import Node, Phase, Plan, Port, Wire
from .resolve import Resolver
from .text import Problems, key_in, place_of

Ports = dict[str, Port | None]

_ENDS_AT_A_NODE = "An edge ends at `node.port`. List results under `outputs`."


@dataclass
class Scope:
    """The graph, or one subgraph. A child that is `None` was at fault and has been reported."""

    document: Document
    prefix: str
    every: int
    children: dict[str, Node | Scope | None] = field(default_factory=dict)
    inputs: Ports = field(default_factory=dict)
    outputs: Ports = field(default_factory=dict)
    phases: dict[str, Phase] = field(default_factory=dict)


class Flattener:
    """Fills a plan with all but its sizes and its order."""

    def __init__(self, catalogue: Catalogue, problems: Problems) -> None:
        self.catalogue, self.problems = catalogue, problems
        self.plan = Plan()
        self.attempted: set[Port] = set()
        """Inputs that some edge was meant for, even a faulty one."""

    def scope(self, document: Document, prefix: str = "", every: int = 1) -> Scope:
        scope = Scope(document, prefix, every)
        self.add_inputs(scope)
        for name, entry in document.nodes.items():
            scope.children[name] = self.child(scope, name, entry)
        self.add_edges(scope)
        for name, path in document.outputs.items():
            scope.outputs[name] = port = self.port(scope, path, Output)
            if port:
                self.plan.aliases[prefix + name] = port
        for name, entry in document.phases.items():
            self.add_phase(scope, name, entry)
        return scope

    def add_inputs(self, scope: Scope) -> None:
        names: set[str] = set()
        sizes = Sizes(names, SimpleNamespace(**scope.document.params))
        for name, declared in scope.document.inputs.items():
            scope.inputs[name] = None
            try:
                member = Input(declared)
            except FlowError as error:
                self.problems.add(name, scope.prefix + name, str(error))
                continue
            names.update(*map(symbols, member.type.axes))
            port = Port(scope.prefix + name, name, member, sizes, member.type)
            scope.inputs[name] = self.plan.ports[port.path] = port

    def child(self, scope: Scope, name: str, entry: dict[str, Any]) -> Node | Scope | None:
        path = scope.prefix + name
        settings = {key: self.expand(scope, path, key, value) for key, value in entry.items()}
        every = math.lcm(scope.every, self.whole_number(settings, "every", path, least=1))
        given = {key: value for key, value in settings.items() if key not in NODE_KEYS}
        if "graph" in entry and "type" in entry:
            self.problems.add(name, path, "A node has a `type` or a `graph`. Keep one.")
        elif "graph" in entry:
            changes = as_overlay(entry["graph"], given, self.problems)
            inner = Resolver(self.problems, folder=None).data(changes, entry["graph"])
            return self.scope(inner, f"{path}.", every)
        elif entry["type"] is not None or not self.problems:
            try:
                component = self.catalogue[str(settings["type"])]
                return self.node(Node(path, name, object.__new__(component), every), given)
            except GraphError:
                raise
            except FlowError as error:
                self.problems.add(key_in(entry, "type"), path, str(error))
        return None

    def node(self, node: Node, given: dict[str, Any]) -> Node:
        component = type(node.component)
        if not component._steps:
            raise FlowError(f"{component.__name__} has no step. Define `def step(self)`.")
        values, faults = validate(component, given, NODE_KEYS)
        for name, message in faults.items():
            at = key_in(given, name) if name in given else node.written
            self.problems.add(at, f"{node.path}.{name}", message)
        sizes = Sizes(component._size_names, node.component, sound=not faults)
        vars(node.component).update(values, sizes=sizes)
        self.plan.nodes[node.path] = node
        for name, member in component._members.items():
            path = f"{node.path}.{name}"
            self.plan.ports[path] = Port(path, node.written, member, sizes, member.type, node)
        return node

    def add_edges(self, scope: Scope) -> None:
        """Plain edges come first, since a bundle leaves out the inputs that they name."""
        edges, cut = scope.document.edges, set()
        for edge in edges:
            if edge.source is None:
                cut.add(self.port(scope, edge.target, Input))
            elif not bundles.is_bundle(edge):
                self.add_wire(scope, edge)
        unbundled = [
            edge
            for bundle in filter(bundles.is_bundle, edges)
            for edge in self.unbundle(scope, bundle)
            if (port := self.port(scope, edge.target, Input)) not in cut
            and port not in self.attempted
        ]
        for edge in unbundled:
            self.add_wire(scope, edge)

    def unbundle(self, scope: Scope, bundle: Edge) -> list[Edge]:
        assert bundle.source is not None
        targets = None
        try:
            targets = self.beside(scope, bundle.target, Input)
            bundles.check_form(bundle)
            sources = self.beside(scope, bundle.source, Output)
            if sources is not None and targets is not None:
                return bundles.unbundle(bundle, sources, targets)
        except FlowError as error:
            self.problems.add(bundle.target, f"{bundle.source} -> {bundle.target}", str(error))
        for path, port in (targets or {}).items():
            if port and (path == bundle.target or bundles.covers(bundle.target, path)):
                self.attempted.add(port)
        return []

    def add_wire(self, scope: Scope, edge: Edge) -> None:
        assert edge.source is not None
        source, target = self.port(scope, edge.source, Output), self.port(scope, edge.target, Input)
        subject = f"{edge.source} -> {edge.target}"
        options = {k: self.expand(scope, subject, k, value) for k, value in edge.options.items()}
        delay, initial = (
            self.whole_number(options, "delay", subject, least=0),
            options.get("initial"),
        )
        if initial is not None and not (delay and _is_number(initial)):
            message = "`initial` is the number that a delayed edge carries at first."
            self.problems.add(key_in(options, "initial"), subject, message)
        if target:
            self.attempted.add(target)
        if not (source and target):
            return
        assert isinstance(target.member, Input)
        if target.wires and not target.member.join:
            first = target.wires[0]
            self.problems.add(
                edge.target,
                target.path,
                f"An input has one source, and {first.source.path} already feeds it "
                f"({place_of(first.written)}). Remove one, or put a Join node between.",
            )
        elif target in _relays(source):
            message = "It would be fed by itself, through a subgraph's output. Put a node between."
            self.problems.add(edge.target, target.path, message)
        else:
            target.wires.append(Wire(source, target, edge.target, delay, initial))

    def add_phase(self, scope: Scope, name: str, entry: dict[str, Any]) -> None:
        path = scope.prefix + name
        entry = {key: self.expand(scope, path, key, value) for key, value in entry.items()}
        if not isinstance(entry.get("while"), str) or not entry.get("order"):
            self.problems.add(name, path, "A phase needs `while: node.port` and an `order`.")
            return
        condition = self.port(scope, entry["while"], Output)
        if condition and str(condition.type) != "bool[]":
            message = f"`while` takes a bool[] port, and {condition.path} is {condition.type}."
            self.problems.add(key_in(entry, "while"), path, message)
        after, learns = entry.get("after"), entry.get("learns", False)
        names = list(scope.document.phases)
        if after is not None and after not in (earlier := names[: names.index(name)]):
            message = f"'{after}' is not an earlier phase. {suggest(after, earlier)}"
            self.problems.add(key_in(entry, "after"), path, message)
        if not isinstance(learns, bool):
            self.problems.add(key_in(entry, "learns"), path, "`learns` is true or false.")
        passes = self.whole_number(entry, "passes", path, least=1)
        # A faulty phase is kept, on a stand-in condition, so that its order is still checked.
        condition = condition or Port(
            path, name, flag := Output("bool[]"), Sizes((), None), flag.type
        )
        scope.phases[name] = Phase(path, condition, passes, scope.phases.get(str(after)), learns)
        self.plan.phases.append(scope.phases[name])

    def port(self, scope: Scope, written: str, kind: type[Member]) -> Port | None:
        """The port that an edge starts from (an `Output`) or ends at (an `Input`)."""
        try:
            return self._port(scope, written, kind)
        except FlowError as error:
            self.problems.add(written, scope.prefix + written, str(error))
            return None

    def _port(self, scope: Scope, path: str, kind: type[Member]) -> Port | None:
        if kind is Output and path in scope.inputs:
            return scope.inputs[path]
        if "." not in path and path not in scope.children:
            if kind is Input:
                raise FlowError(_ENDS_AT_A_NODE)
            raise FlowError(f"There is no input '{path}'. {suggest(path, scope.inputs)}")
        name, ports, rest = self.owner(scope, path, kind)
        if ports is not None and rest not in ports:
            side = "input" if kind is Input else "output"
            fault = f"has no {side} '{rest}'" if "." in path else f"is a node, so name its {side}"
            raise FlowError(f"'{name}' {fault}. {suggest(rest, ports)}")
        return None if ports is None else ports[rest]

    def beside(self, scope: Scope, pattern: str, kind: type[Member]) -> Ports | None:
        """The ports among which a bundle's end chooses, by their paths."""
        if "." not in pattern:
            if kind is Input:
                raise FlowError(_ENDS_AT_A_NODE)
            return scope.inputs
        _, ports, rest = self.owner(scope, pattern, kind)
        start = pattern.removesuffix(rest)
        return ports and {start + name: port for name, port in ports.items()}

    def owner(self, scope: Scope, path: str, kind: type[Member]) -> tuple[str, Ports | None, str]:
        """The node that a path leads to, its ports unless it is at fault, and the path's rest."""
        name, _, rest = path.partition(".")
        if name not in scope.children:
            raise FlowError(f"There is no node '{name}'. {suggest(name, scope.children)}")
        child = scope.children[name]
        if child is None:
            return name, None, rest
        if isinstance(child, Scope):
            if "." in rest:
                return self.owner(child, rest, kind)
            return name, child.inputs if kind is Input else child.outputs, rest
        kinds = (Input,) if kind is Input else (Output, Table)
        ports = self.plan.ports_of(child)
        return name, {port.name: port for port in ports if type(port.member) in kinds}, rest

    def expand(self, scope: Scope, subject: str, key: str, value: Any) -> Any:
        """A value with each `$name` replaced by that param. `$$` stands for a plain `$`."""
        if isinstance(value, list | tuple):
            return [self.expand(scope, subject, key, item) for item in value]
        if isinstance(value, dict):
            return {name: self.expand(scope, subject, key, item) for name, item in value.items()}
        if not (isinstance(value, str) and value.startswith("$")):
            return value
        name, params = value[1:], scope.document.params
        if name.startswith("$"):
            return name
        if name not in params:
            self.problems.add(key, subject, f"There is no param '{name}'. {suggest(name, params)}")
        return params.get(name, value)

    def whole_number(self, entry: dict[str, Any], key: str, subject: str, *, least: int) -> int:
        value = entry.get(key, least)
        if type(value) is int and least <= value < 2**63:
            return value
        message = f"`{key}` is {value!r}. Give a whole number, {least} or more."
        self.problems.add(key_in(entry, key), subject, message)
        return 1


def _relays(port: Port) -> list[Port]:
    """A source, and the subgraph inputs behind it if it is one itself."""
    return [port, *_relays(port.wires[0].source)] if port.wires else [port]


def _is_number(value: object) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))
