"""A flow that lives in a body."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any, Self

import numpy as np
lazy from gymnasium import Space

from ..authoring.types import Array
from ..authoring.values import as_numbers, whole_number
from ..errors import FlowError, blaming
from ..graph.graph import Components, GraphSource, as_graph
from ..graph.record import GraphRecord
from ..graph.variation import Vary
from ..running.exchange import UNCHANGED
from ..running.flow import Flow
from ..running.snapshot import Header
from ..running.subsets import chosen_agents
from ..storage import container
lazy from .embodiment import Embodiment
lazy from .opening import Body, measure_body
lazy from .space_records import from_record, to_record


class Agent:
    """A graph fitted to a body's spaces. It learns as it is stepped.

    With `agents=N` it is a population, as a flow is. The spaces are then one body's, and values
    are batched as in a Gymnasium vector environment with next-step auto-reset.
    """

    def __init__(
        self,
        graph: GraphSource,
        observation_space: Space[Any],
        action_space: Space[Any],
        *,
        seed: int = 0,
        device: str = "auto",
        agents: int | None = None,
        vary: Vary = None,
    ) -> None:
        batch = () if agents is None else (whole_number("agents", agents, least=1),)
        self.observation_space, self.action_space = observation_space, action_space
        self._body = Embodiment(as_graph(graph), observation_space, action_space, batch)
        self.flow = Flow(self._body.graph, seed=seed, device=device, agents=agents, vary=vary)

    @classmethod
    def for_body(cls, graph: GraphSource, body: Body, **options: Any) -> Self:
        """An agent for an environment, or a population for a vector of them."""
        *spaces, agents = measure_body(body)
        if (asked := options.pop("agents", None)) not in (None, agents):
            has = "is one body. Give a vector, or its name" if agents is None else f"has {agents}"
            raise FlowError(f"There are {asked} agents, and this environment {has}.")
        return cls(graph, *spaces, agents=agents, **options)

    def step(
        self,
        observation: Any,
        reward: Any = 0.0,
        terminated: Any = False,
        truncated: Any = False,
        *,
        executed: Any = None,
        reported: Any = None,
    ) -> Any:
        """One tick: take in an observation with the reward that came with it, and act.

        An episode's first observation comes with reward 0. Its last comes with `terminated` or
        `truncated`: ignore that call's action. Per-episode state is then reset.

        `executed` is the action that the body really carried out, if that was not the last one.
        If only some of a population's bodies have said so, `reported` names those agents.
        """
        signals = {"reward": reward, "terminated": terminated, "truncated": truncated}
        if batch := self._body.batch:
            signals = {n: np.full(batch, x) if np.isscalar(x) else x for n, x in signals.items()}
        inputs = {name: signals.pop(name) for name in self._body.signals}
        try:
            for name, sense in self._body.senses.items():
                inputs[name] = sense(observation)
            for name, value in signals.items():
                self._body.check_unused(name, value)
            if executed is not None:
                inputs["executed"] = self._executed(executed, reported)
            elif self._body.tracks_execution:
                inputs["executed"] = UNCHANGED
        except FlowError as error:
            raise FlowError(f"Input at tick {self.flow.ticks}: {error}") from None
        outputs = self.flow.tick(**inputs)
        action = self._body.action(outputs)
        if batch:
            self._settle(outputs, np.logical_or(as_numbers(terminated), as_numbers(truncated)))
        elif terminated or truncated:
            self.flow.reset(episode=True)
        elif self._body.tracks_execution:  # It waits in the input, and so is saved with the flow.
            self.flow._inputs["executed"].put(self._body.commanded(outputs))
        return action

    def _executed(self, actions: Any, reported: Any) -> Array:
        if reported is None:
            return self._body.executed(actions)
        agents = chosen_agents(reported, self.flow.agents)
        given = self._body.executed(actions, agents)
        vectors = np.ma.masked_invalid(self.flow._inputs["executed"].read())
        vectors[agents] = given
        return vectors

    def _settle(self, outputs: dict[str, Array], over: Array) -> None:
        """What follows a population's tick: each agent ends its episode, or notes its action."""
        over = np.broadcast_to(over, self._body.batch)
        ending = over.any()
        if self._body.tracks_execution:
            waiting, commanded = self.flow._inputs["executed"], self._body.commanded(outputs)
            waiting.put(np.where(over[:, None], waiting.read(), commanded) if ending else commanded)
        if ending:
            self.flow.reset(episode=True, agents=over)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the flow and the body's spaces to one file."""
        self._save(path, {}, {})

    @classmethod
    def load(
        cls, path: str | os.PathLike[str], *, components: Components = (), device: str = "auto"
    ) -> Self:
        """A saved agent, or a run's checkpoint. It goes on exactly as it would have."""
        with container.read(path) as reader, ExitStack() as on_failure:
            header = Header.read(reader)
            if "spaces" not in reader.header:
                raise FlowError("it holds a flow, not an agent. Use sf.Flow.load.")
            with blaming("its spaces are malformed"):
                observations, actions = map(from_record, reader.header["spaces"])
            graph = header.graph.graph(components)
            agent = cls(graph, observations, actions, device=device, **header.options())
            on_failure.callback(agent.close)
            agent.flow._restore(header, reader)
            on_failure.pop_all()
        return agent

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

    def _save(
        self, path: str | os.PathLike[str], notes: Mapping[str, Any], beside: Mapping[str, Array]
    ) -> None:
        spaces = [to_record(self.observation_space), to_record(self.action_space)]
        self.flow._save(path, {"spaces": spaces, **notes}, beside)

    def _restore_same(
        self, path: str | os.PathLike[str]
    ) -> tuple[dict[str, Any], dict[str, Array]]:
        """Take the state of a checkpoint of this very agent. Return its notes and other arrays."""
        with container.read(path) as reader:
            header = Header.read(reader)
            for name, saved in header.options().items():
                if saved != (own := getattr(self.flow, name)):
                    raise FlowError(f"that run has {name} {saved!r:.200}, not {own!r:.200}.")
            if difference := header.graph.difference(GraphRecord.of(self.flow.graph)):
                raise FlowError(f"that run has another graph: {difference}.")
            return reader.header, self.flow._restore(header, reader)

    def _last_action(self) -> Any:
        return self._body.action({name: read() for name, read in self.flow._outputs})
