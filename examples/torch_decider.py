"""An outside model in place of the TD learner: a PyTorch Q-network and its optimiser.

It needs `pip install torch`. Its variant of `sapience_plus` is in torch_decider.yaml.
"""

import tempfile
from pathlib import Path

import gymnasium
import numpy as np
import torch

import sapience_flow as sf


class TorchDecider(sf.Component):
    """Q-learning on replayed beliefs, for a body with one motor group."""

    hidden: sf.Count = 64
    discount: sf.Fraction = 0.95
    rate: sf.Positive = 1e-3
    exploration: sf.Fraction = 0.05

    belief = sf.Input("float32[kept of kernels]")
    offered = sf.Input("float32[options]")
    choice = sf.Output("float32[1 of options]")
    replay_contexts = sf.Input("float32[rows, kept of kernels]")
    replay_choices = sf.Input("float32[rows, 1 of options]")
    replay_rewards = sf.Input("float32[rows]")
    replay_terminal = sf.Input("bool[rows]")
    replay_follows = sf.Input("bool[rows]")

    def setup(self) -> None:
        with torch.random.fork_rng():
            torch.manual_seed(self.rng.integers(2**32))
            self.first = torch.nn.EmbeddingBag(self.sizes["kernels"], self.hidden, mode="sum")
            self.last = torch.nn.Linear(self.hidden, self.sizes["options"])
        self.weights = [*self.first.parameters(), *self.last.parameters()]
        self.optimiser = torch.optim.Adam(self.weights, self.rate)
        for weight in self.weights:  # A first, empty step gives the optimiser all its arrays.
            weight.grad = torch.zeros_like(weight)
        self.optimiser.step()

    def values(self, beliefs: sf.Sparse) -> torch.Tensor:
        indices, weights = (torch.tensor(np.atleast_2d(part)) for part in beliefs)
        return self.last(torch.relu(self.first(indices, per_sample_weights=weights)))

    def step(self) -> None:
        option = int(self.values(self.belief).argmax())
        if self.learning and self.rng.random() < self.exploration:
            option = self.rng.integers(len(self.offered))
        self.choice = sf.Sparse(option, 1.0)

    @sf.step
    def learn(self) -> None:
        after = np.flatnonzero(self.replay_follows[1:]) + 1
        if self.learning and len(after):
            values = self.values(self.replay_contexts)
            future = values[after].detach().amax(1).numpy() * ~self.replay_terminal[after]
            target = torch.tensor(self.replay_rewards[after] + self.discount * future)
            chosen = values[after - 1, self.replay_choices.indices[after, 0]]
            self.optimiser.zero_grad()
            torch.nn.functional.huber_loss(chosen, target).backward()
            self.optimiser.step()

    def tensors(self) -> dict[str, torch.Tensor]:
        return {
            f"{i}.{name}": tensor.detach()
            for i, weight in enumerate(self.weights)
            for name, tensor in {"weight": weight, **self.optimiser.state[weight]}.items()
        }

    def export_state(self) -> dict[str, np.ndarray]:
        return {name: tensor.numpy() for name, tensor in self.tensors().items()}

    def import_state(self, arrays: dict[str, np.ndarray]) -> None:
        for name, tensor in self.tensors().items():
            tensor.copy_(torch.from_numpy(arrays[name]))


if __name__ == "__main__":
    torch.set_num_threads(1)
    graph = sf.load_graph(Path(__file__).with_suffix(".yaml"), components=[TorchDecider])
    result = sf.run(graph, "CartPole-v1", ticks=6000)
    first, last = np.mean(result.returns[:10]), result.recent_return()
    print(f"The mean return rises from {first:.0f} to {last:.0f}.")
    with tempfile.TemporaryDirectory() as folder:
        result.agent.save(path := Path(folder, "agent.sflow"))
        agent = sf.Agent.load(path, components=[TorchDecider])
    print("The reloaded agent pushes", agent.step(gymnasium.make("CartPole-v1").reset(seed=0)[0]))
