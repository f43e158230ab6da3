import ast
from pathlib import Path

import pytest

from sapience_flow.graph.catalogue import Catalogue
from sapience_flow.kernels.translate import translate, translate_all
from sapience_flow.running import plumbing

from parts import Sleeper

catalogue = Catalogue()
FAMILIES = {"plumbing": plumbing.ALL} | {name: [catalogue[name]] for name in catalogue.names()}


@pytest.mark.parametrize("family", FAMILIES)
def test_every_kernel_compiles_for_sm_90(family):
    cupy = pytest.importorskip("cupy")
    from cupy_backends.cuda.libs import nvrtc

    from sapience_flow.kernels.cuda import ENTRY, OPTIONS, can_be_helped, cuda_source

    options = [*OPTIONS, f"-I{Path(cupy.__file__).parent}/_core/include", "-arch=sm_90"]
    kernels = translate_all(FAMILIES[family], parallel=True)
    assert kernels
    for kernel in kernels:
        source = cuda_source(kernel, helped=can_be_helped(kernel))
        program = nvrtc.createProgram(source, "kernel.cu", (), ())
        try:
            nvrtc.compileProgram(program, options)
        except nvrtc.NVRTCError:
            pytest.fail(nvrtc.getProgramLog(program))
        cubin = nvrtc.getCUBIN(program)
        assert cubin.startswith(b"\x7fELF")
        assert ENTRY.encode() in cubin


def test_a_write_that_all_lanes_reach_is_made_once_between_barriers():
    body = translate(Sleeper, "rest", parallel=True).entry.tree.body
    assert [ast.unparse(statement) for statement in body[:4]] == [
        "sf_value0 = 1",
        "sf_sync()",
        "if sf_first_lane():\n    self_debt_0[0] -= sf_value0",
        "sf_sync()",
    ]
