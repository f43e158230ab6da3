import sapience_flow as sf

from parts import Add, Constant, Leaky, problems


class Taps(sf.Component):
    taps: int = 3
    x = sf.Input("float32[n]")
    line = sf.Output("float32[taps * n]")
    pairs = sf.Output("float32[pair_count]")

    @property
    def pair_count(self) -> int:
        if self.sizes["n"] < 2:
            raise sf.FlowError("Pairs need two inputs.")
        return self.sizes["n"] * (self.sizes["n"] - 1) // 2

    def step(self):
        pass


class Source(sf.Component):
    y = sf.Output("float32[n]")

    def step(self):
        pass


def types(graph):
    return {path: str(port.type) for path, port in graph.plan.ports.items()}


def taps_on(shape):
    nodes = {"taps": Taps(), "after": Leaky()}
    return sf.Graph(
        inputs={"a": shape}, nodes=nodes, edges=["taps.pairs -> after.x", "a -> taps.x"]
    )


def test_sizes_come_from_edges_parameters_and_properties():
    found = types(taps_on("float32[5]"))
    assert (found["taps.line"], found["after.y"]) == ("float32[15]", "float32[10]")


def test_a_property_can_refuse_its_sizes():
    assert problems(taps_on, "float32[1]") == ["taps: Pairs need two inputs."]


def test_sizes_flow_backwards_and_round_delayed_loops():
    graph = sf.Graph(
        nodes={"source": Source(), "loop": Add(), "end": Add(), "four": Constant(n=4)},
        edges=[
            "source.y -> loop.x",
            {"from": "loop.y", "to": "loop.extra", "delay": 1},
            "loop.y -> end.extra",
            "four.y -> end.x",
        ],
    )
    assert types(graph)["source.y"] == "float32[4]"


def test_a_size_that_nothing_gives_is_refused():
    (message,) = problems(sf.Graph, nodes={"source": Source()})
    assert "source.y: Nothing gives the size 'n'" in message


def test_an_open_graph_loads_but_runs_only_once_it_is_sized():
    graph = taps_on("float32[n]")
    assert "a: float32[n] is left open" in problems(sf.Flow, graph)[0]
    assert sf.Flow(graph.sized({"a": (4,)}))["after.y"].shape == (6,)
    assert "float32[4] is asked of it" in problems(taps_on("float32[5]").sized, {"a": (4,)})[0]


def test_an_input_can_be_sized_by_a_param():
    graph = sf.Graph(params={"width": 3}, inputs={"a": "float32[2, width]"}, overrides={"width": 5})
    assert types(graph) == {"a": "float32[2, 5]"}


def test_segments_travel_with_a_size_and_through_joins():
    senses = sf.Size.of([sf.Segment("touch", (2,)), sf.Segment("colour", (3,), "choice")])
    graph = sf.Graph(
        inputs={"senses": "float32[n]", "reward": "float32[]"},
        nodes={"join": {"type": "Join"}, "smooth": Leaky()},
        edges=["senses -> join.parts", "reward -> join.parts", "join.whole -> smooth.x"],
    ).sized({"senses": (senses,)})
    spans = graph.plan.nodes["smooth"].component.sizes["n"].spans()
    assert [(segment.name, span) for segment, span in spans] == [
        ("touch", range(2)),
        ("colour", range(2, 5)),
        ("reward", range(5, 6)),
    ]


def test_an_unwired_optional_input_is_neutral_and_empty_if_nothing_sizes_it():
    class Gated(sf.Component):
        x = sf.Input("float32[n]")
        gain = sf.Input("float32[n]", neutral=1)
        context = sf.Input("float32[m]", neutral=0)
        y = sf.Output("float32[n]")

        def step(self):
            self.y = self.gain * self.x + len(self.context)

    nodes = {"two": Constant(value=2), "it": Gated()}
    graph = sf.Graph(nodes=nodes, edges=["two.y -> it.x"], outputs={"y": "it.y"})
    assert sf.Flow(graph).tick() == {"y": [2]}


def test_a_size_is_empty_along_every_edge_that_only_an_unwired_input_could_size():
    class Optional(sf.Component):
        x = sf.Input("float32[n]", neutral=0)
        y = sf.Output("float32[n]")

        def step(self):
            self.y = self.x

    nodes, edges = {"a": Optional(), "b": Optional()}, ["a.y -> b.x"]
    assert sf.Flow(sf.Graph(nodes=nodes, edges=edges))["b.y"].shape == (0,)
    shown = sf.Graph(nodes=nodes, edges=edges, outputs={"y": "b.y"}).sized(outputs={"y": (3,)})
    assert sf.Flow(shown)["a.x"].shape == (3,)
