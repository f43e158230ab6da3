"""Checks put together with their examples: as one call, or one at a time."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable

from ..authoring.component import Component
from ..authoring.parameters import declared_parameters
from ..authoring.steps import is_kernel
from ..authoring.values import whole_number
from ..errors import FlowError
from ..graph.graph import Graph, GraphSource, as_graph
from ..running.device import gpu_obstacle
from ..running.flow import Flow
from . import behaviour, kernels
from .cases import Case, Source, cases, of_component, of_graph
from .strategies import NODE, Choices

EXAMPLES = 25

Invariant = Callable[[Any], Any]

_BEHAVIOUR = (
    behaviour.inputs_untouched,
    behaviour.finite_outputs,
    behaviour.no_undeclared_state,
    behaviour.declared_shapes,
    behaviour.declared_ranges,
    behaviour.determinism,
    behaviour.reset,
    behaviour.freezing,
    behaviour.resume,
    behaviour.agents_independent,
)


@dataclass(repr=False)
class Check:
    """One named check of one subject. Calling it raises `AssertionError` with a minimal example."""

    subject: str
    name: str
    test: Callable[[Case], None]
    mend: str
    source: Source
    examples: int
    any_state: bool = False
    refusals: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        return f"{self.subject}-{self.name}"

    def __call__(self) -> None:
        failures: list[tuple[Case, Exception]] = []

        @settings(
            max_examples=whole_number("examples", self.examples, least=1),
            derandomize=True,
            database=None,
            deadline=None,
            report_multiple_bugs=False,
            phases=(Phase.generate, Phase.shrink),
            suppress_health_check=list(HealthCheck),
        )
        @given(cases(self.source, any_state=self.any_state))
        def search(case: Case) -> None:
            try:
                self.test(case)
            except (AssertionError, FlowError) as error:
                failures.append((case, error))
                raise

        try:
            search()
        except Unsatisfiable:
            raise AssertionError(
                f"{self.subject} refused every example. The last: {self.refusals[-1]} "
                "Give values or strategies that it takes, as parameters={...} and sizes={...}."
            ) from None
        except Exception:
            if not failures:
                raise
            case, error = failures[-1]
            ran = isinstance(error, AssertionError)
            advice = (
                f"To mend it: {self.mend}" if ran else "It must run before this can be checked."
            )
            message = f"{self.subject} fails {self.name}: {error}\n{advice}\nThe smallest example:"
            raise AssertionError(f"{message}\n{case!r}") from error


def component_checks(
    component: type[Component],
    *invariants: Invariant,
    parameters: Choices = None,
    sizes: Choices = None,
    examples: int = EXAMPLES,
) -> list[Check]:
    """Every check of a component, which runs each of its steps in turn on every tick.

    After each tick, an invariant gets the ports, state and parameters as attributes, and fails by
    asserting or by returning False. `parameters` and `sizes` replace derived strategies.
    """
    if not (isinstance(component, type) and issubclass(component, Component)):
        raise FlowError(f"Give a subclass of sf.Component, not {component!r}.")
    refusals: list[str] = []
    source = of_component(component, parameters, sizes, refusals)
    tests = _tests([component], invariants, _attributes)
    return [
        Check(component.__name__, name, test, mend, source, examples, name == "in_bounds", refusals)
        for name, test, mend in tests
    ]


def graph_checks(
    graph: GraphSource,
    *invariants: Invariant,
    shapes: Choices = None,
    examples: int = EXAMPLES,
) -> list[Check]:
    """Every check of a graph. An invariant gets the flow, and `shapes` fix its open ports."""
    subject, graph = "The graph" if isinstance(graph, Graph) else str(graph), as_graph(graph)
    components = [type(node.component) for node in graph.plan.nodes.values()]
    source, tests = of_graph(graph, shapes), _tests(components, invariants, lambda flow: flow)
    return [Check(subject, name, test, mend, source, examples) for name, test, mend in tests]


def check_component(component: type[Component], *invariants: Invariant, **options: Any) -> None:
    """Run all of `component_checks`, and stop at the first that fails."""
    for check in component_checks(component, *invariants, **options):
        check()


def check_graph(graph: GraphSource, *invariants: Invariant, **options: Any) -> None:
    """Run all of `graph_checks`, and stop at the first that fails."""
    for check in graph_checks(graph, *invariants, **options):
        check()


def _tests(
    components: list[type[Component]], invariants: Iterable[Invariant], view: Callable[[Flow], Any]
) -> list[tuple[str, Callable[[Case], None], str]]:
    """Bounds come first, since a compiled kernel that breaks them can end the process."""
    compiled = any(is_kernel(step) for kind in components for step in kind._steps.values())
    tests = [kernels.in_bounds, *_BEHAVIOUR, kernels.no_lane_races] if compiled else [*_BEHAVIOUR]
    tests += [kernels.cpu_equals_gpu] if gpu_obstacle() is None else []
    named: list[tuple[str, Callable[[Case], None], str]]
    named = [(test.__name__, test, test.__doc__ or "") for test in tests]
    for number, invariant in enumerate(invariants, 1):
        name = getattr(invariant, "__name__", "")
        mend = invariant.__doc__ or "Change the step, or the invariant."
        name = name if name.isidentifier() else f"invariant_{number}"
        named.append((name, partial(_holds, invariant, view), mend))
    return named


def _holds(invariant: Invariant, view: Callable[[Flow], Any], case: Case) -> None:
    with case.flow() as flow:
        for tick, inputs in enumerate(case.ticks):
            flow.tick(**inputs)
            verdict = invariant(view(flow))
            if verdict is not None and not np.all(verdict):
                raise AssertionError(f"it is false after tick {tick}.")


def _attributes(flow: Flow) -> SimpleNamespace:
    component = flow.graph.plan.nodes[NODE].component
    values = {name: getattr(component, name) for name in declared_parameters(type(component))}
    return SimpleNamespace(
        **values, **{name: flow[f"{NODE}.{name}"] for name in component._members}
    )
