import pytest

import sapience_flow as sf
from sapience_flow.cli.recorded import run_recorded


class Fill(sf.Component):
    x = sf.Input("float32[n]", gaps=True)
    y = sf.Output("float32[n]")

    def step(self):
        self.y = self.xp.nan_to_num(self.x, nan=-1)


class Strict(Fill):
    x = sf.Input("float32[n]")


def run(reader, file):
    graph = sf.Graph(
        inputs={"x": "float32[n]"}, nodes={"f": reader}, edges=["x -> f.x"], outputs={"y": "f.y"}
    )
    _, outputs, _ = run_recorded(
        graph, {"x": file}, None, seed=0, device="cpu", out=None, save_every=9
    )
    return outputs["y"].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\n,2\n,\n3.5,\n", [[-1, 2], [-1, -1], [3.5, -1]]),
        ("a\tb\n1\t\n\t\n3\t4\n", [[1, -1], [-1, -1], [3, 4]]),
        ('a\n1\n""\n3\n', [[1], [-1], [3]]),
    ],
)
def test_an_empty_cell_is_missing_only_for_an_input_that_takes_gaps(tmp_path, text, expected):
    (path := tmp_path / "x.csv").write_text(text)
    assert run(Fill(), str(path)) == expected
    with pytest.raises(sf.FlowError, match="empty"):
        run(Strict(), str(path))
