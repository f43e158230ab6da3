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
from .authoring.views import Picture, Plot
from .errors import FlowError, GraphError
from .graph.graph import Graph, load_graph, parse_graph
from .running.flow import Flow
lazy from .comparing.compare import compare
lazy from .graph.difference import diff
lazy from .tools.bench import bench
lazy from .tools.recorder import record, recordings
lazy from .tools.report import report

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
    "Picture",
    "Plot",
    "Positive",
    "Result",
    "Segment",
    "Size",
    "Sparse",
    "State",
    "Table",
    "bench",
    "compare",
    "diff",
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
    "record",
    "recordings",
    "report",
    "run",
    "smallest",
    "step",
    "sync",
    "teams",
    "total",
]
