"""Seconds to load and build large graphs, to refuse hostile ones, and to save and load state."""

import os
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import numpy as np

import sapience_flow as sf


class Store(sf.Component):
    megabytes: int = 1
    cells = sf.State("uint8[megabytes * 1000000]", learned=True)

    def step(self) -> None:
        self.cells += 1


def seconds(work: Callable[..., object], *arguments: object, **options: object) -> float:
    """The best of three."""
    times = []
    for _ in range(3):
        started = time.perf_counter()
        work(*arguments, **options)
        times.append(time.perf_counter() - started)
    return min(times)


def chain(nodes: int) -> Path:
    lines = ["format: 1", "inputs:", "  signal: float32[16]", "nodes:"]
    lines += [f"  n{i}: {{type: Join}}" for i in range(nodes)]
    lines += ["edges:", "  - signal -> n0.parts"]
    lines += [f"  - n{i}.whole -> n{i + 1}.parts" for i in range(nodes - 1)]
    (path := Path("chain.yaml")).write_text("\n".join(lines))
    return path


def refuse(text: str) -> None:
    Path("hostile.yaml").write_text(f"format: 1\n{text}")
    try:
        sf.load_graph("hostile.yaml", components=[Store])
    except sf.FlowError:
        return
    raise AssertionError("It was not refused.")


def hostile_files() -> dict[str, str]:
    Path("0.yaml").write_text("format: 1\nnodes: {a: {type: Store}}")
    for i in range(40):
        Path(f"{i + 1}.yaml").write_text(f"format: 1\nnodes: {{a: &n {{graph: {i}.yaml}}, b: *n}}")
    return {
        "size": "#" * 50_000_000,
        "nesting": "params: " + "[" * 100_000,
        "aliases": "a0: &a0 [x]\n"
        + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(60)),
        "includes": "extends: 40.yaml",
        "nodes": "extends: 25.yaml",
        "memory": "nodes: {a: {type: Store, megabytes: 1000000}}",
        "a loop of files": "extends: hostile.yaml",
    }


def plain_write(array: np.ndarray) -> None:
    with Path("plain").open("wb") as file:
        file.write(array.data)
        os.fsync(file.fileno())


def main() -> None:
    print("| Nodes | Load and check | Build |\n|---|---|---|")
    for nodes in (1_000, 10_000):
        graph = sf.load_graph(path := chain(nodes))
        print(f"| {nodes:,} | {seconds(sf.load_graph, path):.2f} | {seconds(sf.Flow, graph):.2f} |")
    print(
        "\nRefusals:",
        {name: round(seconds(refuse, text), 3) for name, text in hostile_files().items()},
    )
    print("\n| State | Save | Plain write | Load | Plain read |\n|---|---|---|---|---|")
    for megabytes in (1, 1000):
        flow = sf.Flow(sf.Graph(nodes={"a": Store(megabytes=megabytes)}))
        flow.tick()
        times = [seconds(flow.save, "f.sflow"), seconds(plain_write, flow["a.cells"])]
        times += [
            seconds(sf.Flow.load, "f.sflow", components=[Store]),
            seconds(np.fromfile, "plain", np.uint8),
        ]
        print(f"| {megabytes:,} MB |", " | ".join(f"{t:.2g}" for t in times), "|")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
