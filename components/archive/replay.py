"""Replay on every tick: short stretches of consecutive rows."""

import math
from typing import Annotated, Literal

from annotated_types import Ge

import sapience_flow as sf

from ..vectors import COUNT, copy_sparse
from .rows import Rows


class Replay(Rows):
    order: Literal["uniform", "backward", "weighted"] = "uniform"
    """Stretches end at random rows; or sweep from the newest row to the oldest; or end at rows
    drawn in proportion to priority = |error|^priority_power, which weighs a sleep's samples too."""
    replays: sf.Count = 2
    """Stretches on each tick. The newest stretch is replayed too, whenever it is all new."""
    eager_replays: Annotated[int, Ge(0)] = 0
    """Further stretches while rows are few. They fall as 1 / (1 + rows / eager_halflife)."""
    eager_halflife: sf.Positive = 1_000.0
    replay_steps: sf.Count = 16
    priority_power: sf.Fraction = 0.6
    correction: sf.Fraction = 0.4
    """A weighted row counts min(mean priority / priority, 1) to this power, against the bias."""

    replay_contexts = sf.Output("float32[replay_rows, kept of features]")
    replay_choices = sf.Output("float32[replay_rows, groups of options]")
    replay_rewards = sf.Output("float32[replay_rows]")
    replay_terminal = sf.Output("bool[replay_rows]")
    replay_follows = sf.Output("bool[replay_rows]")
    """Whether a replayed row came straight after the one before it, in one episode."""
    replay_weights = sf.Output("float32[replay_rows]", initial=1, within=(0, 1))
    replay_errors = sf.Input("float32[replay_rows]", neutral=1)

    sent = sf.State("int64[replay_rows]", within=(0, "capacity - 1"))
    cursor = sf.State("int64[]", learned=True, within=COUNT)
    top_priority = sf.State("float32[]", learned=True, within=(0, None))

    @property
    def replay_rows(self) -> int:
        return (1 + self.replays + self.eager_replays) * (self.replay_steps + 1)

    @property
    def weighted(self) -> bool:
        return self.order == "weighted"

    @property
    def backward(self) -> bool:
        return self.order == "backward"

    @sf.learns
    @sf.kernel
    def replay(self) -> None:
        for out in sf.lanes(self.replay_rows):
            self.replay_follows[out] = False
        if self.written > 1:
            eager = float(self.eager_replays) / (1.0 + float(self.written) / self.eager_halflife)
            for stretch in range(self.replays + min(int(eager + sf.random()), self.eager_replays)):
                self.send(1 + stretch, self.pick())
            if self.written % self.replay_steps == 0:
                self.send(0, self.written - 1)

    @sf.learns
    @sf.kernel
    def reprioritise(self) -> None:
        """Give the replayed rows the priority of the errors that they have just made."""
        for out in range(self.replay_rows if self.weighted else 0):
            if self.replay_follows[out]:
                size = abs(self.replay_errors[out]) + 1e-20
                priority = math.exp(self.priority_power * math.log(size))
                self.top_priority = max(0.999 * self.top_priority, priority)
                self.prioritise(self.sent[out], priority)

    def prioritise(self, row: int, priority: float) -> None:
        entry = self.capacity + row
        self.priorities[entry] = priority
        while entry > 1:
            entry //= 2
            self.priorities[entry] = self.priorities[2 * entry] + self.priorities[2 * entry + 1]

    def pick(self) -> int:
        """The tick at which the next stretch ends."""
        newest, held = self.written - 1, self.held()
        if self.backward:
            tick = self.cursor if newest - held + 1 < self.cursor <= newest else newest
            self.cursor = max(tick - self.replay_steps, 0)
            return int(tick)
        if not self.weighted:
            return int(newest - sf.random_below(held))
        entry, mass = 1, self.priorities[1] * sf.random()
        while entry < self.capacity:
            left = self.priorities[2 * entry]
            entry, mass = (2 * entry, mass) if mass < left else (2 * entry + 1, mass - left)
        return int(newest - min((newest + 2 * self.capacity - entry) % self.capacity, held - 1))

    def send(self, stretch: int, newest: int) -> None:
        """Replay the steps that led up to one tick."""
        oldest, weight = max(newest - self.replay_steps, self.written - self.held()), 1.0
        if self.weighted and stretch > 0:
            own = self.priorities[self.capacity + newest % self.capacity]
            share = self.priorities[1] / max(float(self.held()) * own, 1e-30)
            weight = math.exp(self.correction * math.log(min(max(share, 1e-30), 1.0)))
        for i in sf.lanes(newest - oldest + 1):
            row, out = (oldest + i) % self.capacity, stretch * (self.replay_steps + 1) + i
            copy_sparse(self.contexts[self.bank, row], self.replay_contexts[out])
            copy_sparse(self.choices[row], self.replay_choices[out])
            self.replay_rewards[out] = self.rewards[row]
            self.replay_terminal[out] = self.terminal[row]
            self.replay_follows[out] = i > 0 and self.follows[row]
            self.replay_weights[out], self.sent[out] = weight, row
