import tracemalloc

import numpy as np
import pytest

import sapience_flow as sf

from parts import Constant, LeakyKernel


def test_the_largest_nodes_are_named_with_their_sizes():
    sizes = {"tiny": 1, "huge": 10**9, "small": 10, "big": 10**6}
    graph = sf.Graph(nodes={name: Constant(n=n) for name, n in sizes.items()})
    with pytest.raises(sf.FlowError) as caught:
        sf.Flow(graph, agents=1000)
    assert str(caught.value).endswith(
        "huge with 4,000.0 GB (huge.y, float32[1000000000]); "
        "big with 4.0 GB (big.y, float32[1000000]); small with 56.0 kB (small.y, float32[10])."
    )


def test_so_they_are_if_a_setup_runs_out():
    class Greedy(Constant):
        def setup(self):
            np.empty(2**60, bool)

    with pytest.raises(sf.FlowError, match=r"no room .* it with 20 bytes .* it\.setup: .*allocate"):
        sf.Flow(sf.Graph(nodes={"it": Greedy()}))


@pytest.mark.gpu
def test_so_they_are_if_the_card_runs_out():
    import cupy

    pool, graph = cupy.get_default_memory_pool(), sf.Graph(nodes={"big": Constant(n=10**8)})
    pool.free_all_blocks()
    pool.set_limit(size=pool.total_bytes() + 10**8)
    try:
        with pytest.raises(sf.FlowError, match=r"no room .* big with 400\.0 MB"):
            sf.Flow(graph, device="cuda")
    finally:
        pool.set_limit(size=0)


def test_a_large_population_runs_on_short_tapes():
    graph = sf.Graph(
        inputs={"x": "float32[64]"},
        nodes={"it": LeakyKernel()},
        edges=["x -> it.x"],
        outputs={"y": "it.y"},
    )
    flow = sf.Flow(graph, agents=1024, device="cpu")
    tracemalloc.start()
    flow.run(x=np.ones((2, 1024, 64), np.float32))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 64e6
