"""Property-based tests for components and graphs, derived from their declarations."""

from importlib.util import find_spec

from ..errors import FlowError

if not find_spec("hypothesis"):
    raise FlowError("The testing kit needs Hypothesis. Install this project's `testing` extra.")

from .runner import Check, check_component, check_graph, component_checks, graph_checks
from .strategies import alone, graphs, parameters, port_values, sizes, tick_sequences

__all__ = [
    "Check",
    "alone",
    "check_component",
    "check_graph",
    "component_checks",
    "graph_checks",
    "graphs",
    "parameters",
    "port_values",
    "sizes",
    "tick_sequences",
]
