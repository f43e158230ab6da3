"""Every installed component and graph passes the kit."""

import pytest
from hypothesis import strategies as st

import sapience_flow as sf
from sapience_flow.graph.catalogue import Catalogue, graph_names
from sapience_flow.testing import component_checks, graph_checks

OPTIONS = sf.Size.of(sf.Segment(name, (n,), "choice") for name, n in (("a", 2), ("b", 3)))
MOTORS = {"sizes": {"groups": 2, "options": OPTIONS}}
LEVELS = ("leaf", "pair", "root")
CHOICES = {
    "ActorCritic": MOTORS,
    "RandomReflex": MOTORS,
    "DataArchive": {"parameters": {"megabytes": st.floats(0.0003, 0.002)}},
    "BeliefNetwork": {
        "parameters": {
            **{f"{level}_kernels": st.integers(3, 5) for level in LEVELS},
            **{f"{level}_kept": st.integers(1, 3) for level in LEVELS},
            **{f"{level}_overlap": st.floats(1, 2) for level in LEVELS},
            "activations": st.floats(0, 2),
        }
    },
}

catalogue = Catalogue()
CHECKS = [
    *(
        c
        for n in catalogue.names()
        for c in component_checks(catalogue[n], **CHOICES.get(n, {}), examples=15)
    ),
    *(check for name in graph_names() for check in graph_checks(name, examples=3)),
]


@pytest.mark.parametrize(
    "check",
    [pytest.param(c, marks=[pytest.mark.gpu] * (c.name == "cpu_equals_gpu")) for c in CHECKS],
    ids=str,
)
def test_a_built_in_passes(check):
    check()
