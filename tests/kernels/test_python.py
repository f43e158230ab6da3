import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

import sapience_flow as sf

from parts import Leaky, NoiseKernel, alone


def test_uncompiled_kernels_draw_the_same_numbers():
    compiled, plain = (alone(NoiseKernel(), device).run(4)["y"] for device in ("cpu", "python"))
    np.testing.assert_allclose(plain, compiled, atol=1e-5)


def test_a_debugger_stops_at_the_authors_line_and_sees_its_variables(monkeypatch, capsys):
    class Curious(Leaky):
        @sf.kernel
        def step(self):
            for i in sf.lanes(len(self.x)):
                print(f"{i}: {self.x[i]}")
                breakpoint()

    def stop():
        frame = sys._getframe(1)
        stops.append((frame.f_code.co_filename, frame.f_lineno, frame.f_locals["i"]))

    stops, line = [], Curious.step.__code__.co_firstlineno + 4
    monkeypatch.setattr(sys, "breakpointhook", stop)
    alone(Curious(), "python", x="float32[2]").tick(x=[5, 6])
    assert stops == [(__file__, line, 0), (__file__, line, 1)]
    assert capsys.readouterr().out == "0: 5.0\n1: 6.0\n"
    with pytest.raises(sf.FlowError, match=f':{line}: .* use device "python"'):
        alone(Curious(), x="float32[2]")


CELL = """
class Cell(sf.Component):
    y = sf.Output("float32[]")

    @sf.kernel
    def step(self):
        self.y = helper() + 1.0
"""


def test_components_and_helpers_can_be_redefined_in_a_notebook(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])
    config = Config({"HistoryManager": {"enabled": False}})
    shell = InteractiveShell(config=config, ipython_dir=str(tmp_path))

    def run(*cells):
        for cell in (*cells, "y = sf.Flow(graph).tick()['y']"):
            shell.run_cell(cell, store_history=True).raise_error()
        return shell.user_ns["y"]

    build = "graph = sf.Graph(nodes={'a': Cell()}, outputs={'y': 'a.y'})"
    assert run("import sapience_flow as sf", "def helper(): return 10.0", CELL, build) == 11
    assert run("def helper(): return 20.0") == 21
    assert (
        run(CELL.replace("1.0", "2.0"), "graph = sf.Graph(extends=graph, nodes={'b': Cell()})")
        == 22
    )
    assert (
        run(
            "from sapience_flow.testing import check_component", "check_component(Cell, examples=2)"
        )
        == 22
    )


@pytest.mark.parametrize("device", ["cpu", "python"])
def test_flags_count_and_bytes_do_not_wrap(device):
    class Arithmetic(sf.Component):
        x = sf.Input("uint8[1, 2]")
        y = sf.Output("float32[3]")

        @sf.kernel
        def step(self):
            a, b = self.x[0, 0], self.x[0][1]
            self.y[0], self.y[1], self.y[2] = a + b, a - b, (a > 0) + (b > 0)

    assert alone(Arithmetic(), device, x="uint8[1, 2]").tick(x=[[200, 250]])["y"].tolist() == [
        450,
        -50,
        2,
    ]
