"""Every installed component, and each way of wiring them, passes the kit."""

import pytest
from hypothesis import strategies as st

import sapience_flow as sf
from sapience_flow.components import graded
from sapience_flow.graph.catalogue import Catalogue
from sapience_flow.testing import component_checks, graph_checks

from parts import TINY_ARCHIVE, TINY_BELIEFS, groups

OPTIONS = sf.Size.of([*groups(2).segments, graded.group("b[0]")])
NODES = groups(2, 3, names=["leaf", "root"])
MOTORS = sf.Size.of([*groups(2).segments, sf.Segment("b", ())])
GATES = groups(2, 2, names=["cell leaf", "cell root"])
LEVELS = ("leaf", "patch", "pair", "root", "gist")
RANGE = {"unbounded": (-1, 2)}
READER = {"nodes": st.sampled_from(["all", ("root",)])}
LEARNER = {"kernels": NODES, "kept": 2, "archived": 8, "room": 4}
DECIDER = {
    "sizes": LEARNER | {"options": OPTIONS, "choosable": OPTIONS, "timed": 3, "taps": 1},
    "parameters": {"span": st.integers(1, 3)},
}
SEQUENCE = {"sizes": {"kernels": NODES}, "parameters": READER}
REFLEX = {
    "sizes": {"m": sf.Size.of([*groups(2, 3).segments, sf.Segment("c", (2,))])},
    "parameters": RANGE,
}
SIGHTED = {"sizes": {"n": sf.Size.of([sf.Segment("a", (2,)), sf.Segment("eye", (7, 6))])}}
CHOICES = {
    "ActorCritic": DECIDER,
    "Pvlv": DECIDER,
    "Habits": {"sizes": LEARNER | {"groups": 2, "options": OPTIONS}},
    **{name: {"sizes": LEARNER} for name in ("InformationGain", "Novelty", "PredictionError")},
    "SequentialMemory": SEQUENCE,
    "NaiveMemory": SEQUENCE,
    "Conjunction": SEQUENCE,
    "WorkingMemory": {
        "sizes": {"kernels": NODES, "choosable": GATES, "archived": GATES},
        "parameters": READER | {"gates": st.sampled_from([("store", "recall"), ("keep", "store")])},
    },
    "Venture": {"sizes": {"groups": 2, "options": OPTIONS, "kept": 1}},
    "RandomReflex": REFLEX,
    "EvolvedReflex": REFLEX,
    "MotorOutput": {
        "sizes": {"n": MOTORS, "choosable": OPTIONS},
        "parameters": RANGE | {"levels": None},
    },
    "Limiter": {"parameters": {"low": -1, "high": None, "change": st.none() | st.floats(0, 2)}},
    "Retina": SIGHTED,
    "Gaze": SIGHTED,
    "TopographicMap": {
        "parameters": {"side": 3, "overlap": 2, "samples_per_tick": 3, "ordering": 4}
    },
    "DataArchive": {
        "parameters": {"megabytes": st.floats(0.0005, 0.002), "sample_count": 4, "batch_rows": 3}
    },
    "BeliefNetwork": {
        "sizes": {"m": groups(2), "choosable": groups(2), "n": st.integers(1, 3)},
        "parameters": {
            **{f"{level}_kernels": st.integers(3, 4) for level in LEVELS},
            **{f"{level}_kept": st.integers(1, 3) for level in LEVELS},
            **{f"{level}_overlap": st.floats(1, 2) for level in LEVELS},
            "activations": st.floats(0, 1),
            **RANGE,
        },
    },
}
WHOLE = {"sapience_2009": TINY_BELIEFS, "sapience_plus": TINY_BELIEFS | TINY_ARCHIVE}

catalogue = Catalogue()
CHECKS = [
    *(
        check
        for name in catalogue.names()
        for check in component_checks(catalogue[name], **CHOICES.get(name, {}), examples=8)
    ),
    *(
        check
        for name, overrides in WHOLE.items()
        for check in graph_checks(sf.load_graph(name, overrides=overrides), examples=2)
    ),
]


@pytest.mark.parametrize(
    "check",
    [pytest.param(c, marks=[pytest.mark.gpu] * (c.name == "cpu_equals_gpu")) for c in CHECKS],
    ids=str,
)
def test_a_built_in_passes(check):
    check()
