"""A flow that lives in a body."""

import os
from typing import TYPE_CHECKING, Any, Self

from ..errors import FlowError
from ..graph.graph import Graph, as_graph
from ..running.flow import Flow

if TYPE_CHECKING:
    from gymnasium import Space


class Agent:
    """A graph fitted to a body's spaces. It learns as it is stepped."""

    def __init__(
        self,
        graph: Graph | str | os.PathLike[str],
        observation_space: "Space[Any]",
        action_space: "Space[Any]",
        *,
        seed: int = 0,
        device: str = "auto",
    ) -> None:
        from .embodiment import Embodiment

        self._body = Embodiment(as_graph(graph), observation_space, action_space)
        self.flow = Flow(self._body.graph, seed=seed, device=device)

    def step(
        self, observation: Any, reward: Any = 0.0, terminated: Any = False, truncated: Any = False
    ) -> Any:
        """One tick: take in an observation with the reward that came with it, and act.

        An episode's first observation comes with reward 0. Its last comes with `terminated` or
        `truncated`: ignore that call's action. Per-episode state is then reset.
        """
        signals = {"reward": reward, "terminated": terminated, "truncated": truncated}
        inputs = {name: signals.pop(name) for name in self._body.signals}
        try:
            for name, sense in self._body.senses.items():
                inputs[name] = sense(observation)
            for name, value in signals.items():
                self._body.check_unused(name, value)
        except FlowError as error:
            raise FlowError(f"Input at tick {self.flow.ticks}: {error}") from None
        action = self._body.action(self.flow.tick(**inputs))
        if terminated or truncated:
            self.flow.reset(episode=True)
        return action

    def freeze(self) -> None:
        """Stop learning, and act on what has been learned."""
        self.flow.learning = False

    def unfreeze(self) -> None:
        self.flow.learning = True

    def close(self) -> None:
        self.flow.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
