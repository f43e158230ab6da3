"""Sapience Flow: a dataflow framework for brain-inspired agents that learn as they live."""

from .agents.agent import Agent
from .agents.result import Result
from .agents.run import run
from .authoring.component import Component
from .authoring.intrinsics import (
    float_bits,
    lanes,
    largest,
    normal,
    random,
    random_below,
    smallest,
    sync,
    teams,
    total,
)
from .authoring.members import Input, Output, State, Table
from .authoring.parameters import Count, Fraction, NonNegative, Positive
from .authoring.steps import kernel, learns, step
from .authoring.types import Array, Segment, Size, Sparse
from .errors import FlowError, GraphError
from .graph.graph import Graph, load_graph, parse_graph
from .running.flow import Flow

__all__ = [
    "Agent",
    "Array",
    "Component",
    "Count",
    "Flow",
    "FlowError",
    "Fraction",
    "Graph",
    "GraphError",
    "Input",
    "NonNegative",
    "Output",
    "Positive",
    "Result",
    "Segment",
    "Size",
    "Sparse",
    "State",
    "Table",
    "float_bits",
    "kernel",
    "lanes",
    "largest",
    "learns",
    "load_graph",
    "normal",
    "parse_graph",
    "random",
    "random_below",
    "run",
    "smallest",
    "step",
    "sync",
    "teams",
    "total",
]
