"""Parameters that differ from agent to agent, in a graph whose shape they all share."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from ..authoring.component import NODE_KEYS, Component
from ..authoring.parameters import as_written, validate
from ..authoring.sizes import Sizes
from ..errors import FlowError, blaming
from .flatten import Flattener
from .graph import Graph
from .overlay import as_overlay
from .plan import Node
from .resolve import Resolver
from .text import Problems

Vary = Mapping[str, Any] | None
"""Names as in `overrides`, each with a value for every agent."""

_SHARED = "Agents may differ in their nodes' parameters, but share all sizes, wiring and order."


class Variation:
    """What `vary` does to a graph whose sizes are all known."""

    def __init__(self, graph: Graph, vary: Vary, agents: int | None) -> None:
        self.components: dict[Node, list[Component]] = {}
        """Each agent's version of every node that varies."""
        self.values: dict[str, list[Any]] = {}
        """The same as `vary` would have it, by `node.parameter`."""
        for path, given in _settings(graph, _columns(vary, agents)).items():
            node = graph.plan.nodes[path]
            self.components[node] = versions = _versions(node, given, agents or 1)
            for name in (name for name, value in given.items() if any(_columns_in(value))):
                written = (as_written(type(c), name, getattr(c, name)) for c in versions)
                self.values[f"{path}.{name}"] = list(written)


class _Column:
    """Stands in a document for a value that each agent has its own of."""

    def __init__(self, name: str, values: Sequence[Any]) -> None:
        self.name, self.values = name, values

    def __repr__(self) -> str:
        return f"the varied '{self.name}'"


class _Follower(Flattener):
    """Follows columns through params and subgraphs. Any that is not a node's makes a problem."""

    settings: dict[str, dict[str, Any]]

    def node(self, node: Node, given: dict[str, Any]) -> Node:
        if any(_columns_in(given)):
            self.settings[node.path] = given
        before = len(self.problems)
        super().node(node, given)
        del self.problems[before:]  # These are checked later, agent by agent.
        return node


def _columns(vary: Vary, agents: int | None) -> dict[str, _Column]:
    if not isinstance(vary, Mapping | None):
        raise FlowError('Give vary as a mapping, such as {"fast.rate": [0.1, 0.2]}.')
    if vary and agents is None:
        raise FlowError("vary gives each agent a value, so say how many there are with agents=N.")
    columns = {}
    for name, given in (vary or {}).items():
        values = given.tolist() if isinstance(given, np.ndarray) else given
        if not isinstance(values, list | tuple | range):
            raise FlowError(f"Cannot vary {name}: give a list of values, not {given!r:.60}.")
        if len(values) != agents:
            raise FlowError(f"Cannot vary {name}: {len(values)} values for {agents} agents.")
        columns[name] = _Column(name, values)
    return columns


def _settings(graph: Graph, columns: dict[str, _Column]) -> dict[str, dict[str, Any]]:
    """The parameters of each node that a column reaches."""
    if not columns:
        return {}
    problems = Problems()
    changes = as_overlay(graph._document, columns, problems)
    follower = _Follower(graph._catalogue, problems)
    follower.settings = {}
    follower.scope(Resolver(problems, folder=None).data(changes, graph._document))
    for problem in problems:
        raise FlowError(f"Cannot vary {problem.subject}: {problem.message} {_SHARED}")
    for port in (port for port in follower.plan.ports.values() if not port.node):
        for column in _columns_in([getattr(port.sizes.owner, name, None) for name in port.sizes]):
            raise FlowError(f"Cannot vary {column.name}: it sizes {port.path}. {_SHARED}")
    reached = set(_columns_in(follower.settings))
    for name in (name for name, column in columns.items() if column not in reached):
        raise FlowError(f"Cannot vary {name}: no node uses it. Name a node.parameter.")
    return follower.settings


def _versions(node: Node, given: dict[str, Any], agents: int) -> list[Component]:
    """Agents with the same values share one, since working out its sizes may be slow."""
    made: dict[str, Component] = {}
    versions = []
    for agent in range(agents):
        own = _for_agent(given, agent)
        if (key := repr(own)) not in made:
            names = ", ".join(column.name for column in _columns_in(given))
            with blaming(f"Cannot vary {names} for agent {agent}"):
                made[key] = _version(node, own)
        versions.append(made[key])
    return versions


def _version(node: Node, given: dict[str, Any]) -> Component:
    kind, shared = type(node.component), node.component.sizes
    values, faults = validate(kind, given, NODE_KEYS)
    if faults:
        raise FlowError(" ".join(faults.values()))
    component = object.__new__(kind)
    sizes = Sizes(kind._size_names, component)
    vars(component).update(values, sizes=sizes)
    sizes.known = {name: shared[name] for name in sizes if sizes.is_free(name)}
    for name in sorted(sizes):
        if sizes[name].segments != shared[name].segments:
            raise FlowError(f"it changes the size '{name}' of {node.path}. {_SHARED}")
    return component


def _columns_in(value: Any) -> Iterator[_Column]:
    if isinstance(value, _Column):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _columns_in(item)


def _for_agent(value: Any, agent: int) -> Any:
    if isinstance(value, dict):
        return {name: _for_agent(item, agent) for name, item in value.items()}
    if isinstance(value, list):
        return [_for_agent(item, agent) for item in value]
    return value.values[agent] if isinstance(value, _Column) else value
