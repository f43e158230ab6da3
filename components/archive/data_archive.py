from typing import Annotated

from annotated_types import Ge

import sapience_flow as sf

from ..vectors import COUNT, copy


class DataArchive(sf.Component):
    """Keeps experience, replays it while awake, and leads the agent through sleep (2020 preface).

    A row is one tick: what was sensed, the reward that came with it, and the choice carried out.
    When the archive is full, the oldest rows go. Each row caches its belief in two banks: the one
    in use, and the one that a sleep is filling.
    """

    freezes_itself = True

    megabytes: sf.Positive = 256.0
    replays: sf.Count = 2
    """Stretches of experience replayed on each tick, chosen uniformly."""
    replay_steps: sf.Count = 16
    """Steps in a stretch. The newest stretch is replayed too, whenever it is all new."""
    first_sleep: sf.Count = 250
    sleep_growth: Annotated[float, Ge(1)] = 1.5
    """The next sleep comes when the count of rows has grown by this factor."""
    batch_rows: sf.Count = 64
    rehearsals: sf.NonNegative = 2.0
    """A sleep rehearses this many times the rows, or `rows_per_kernel` per kernel if more."""
    rows_per_kernel: sf.NonNegative = 20.0

    observation = sf.Input("float32[n]")
    reward = sf.Input("float32[]")
    terminated = sf.Input("bool[]")
    truncated = sf.Input("bool[]")
    choice = sf.Input("float32[groups of options]")
    belief = sf.Input("float32[kept of kernels]")
    rarity = sf.Input("float32[]", neutral=1)

    replay_beliefs = sf.Output("float32[replay_rows, kept of kernels]")
    replay_choices = sf.Output("int32[replay_rows, groups]", within=(0, "options - 1"))
    replay_rewards = sf.Output("float32[replay_rows]")
    replay_terminal = sf.Output("bool[replay_rows]")
    replay_follows = sf.Output("bool[replay_rows]")
    """Whether a replayed row came straight after the one before it, in one episode."""

    tired = sf.Output("bool[]", learned=True)
    samples = sf.Output("float32[sample_count, n]", learned=True)
    stale = sf.Output("bool[]", learned=True)
    batch = sf.Output("float32[batch_rows, n]", learned=True)
    batch_count = sf.Output("int64[]", learned=True, within=(0, "batch_rows"))
    batch_beliefs = sf.Input("float32[batch_rows, kept of kernels]")
    batch_rarities = sf.Input("float32[batch_rows]", neutral=1)
    rehearsing = sf.Output("bool[]", learned=True)
    old_beliefs = sf.Output("float32[batch_rows, kept of kernels]", learned=True)
    new_beliefs = sf.Output("float32[batch_rows, kept of kernels]", learned=True)
    rehearsed = sf.Output("float32[]", learned=True, within=(0, 1))
    """How far the rehearsal has come, from 0 to 1."""
    asleep = sf.Output("bool[]", learned=True)

    observations = sf.State("float32[capacity, n]", learned=True)
    rewards = sf.State("float32[capacity]", learned=True)
    terminal = sf.State("bool[capacity]", learned=True)
    follows = sf.State("bool[capacity]", learned=True)
    choices = sf.State("int32[capacity, groups]", learned=True, within=(0, "options - 1"))
    beliefs = sf.State("float32[2, capacity, kept of kernels]", learned=True)
    rarities = sf.State("float32[capacity]", learned=True)
    cumulative = sf.State("float64[capacity]", learned=True)

    mid_episode = sf.State("bool[]")
    bank = sf.State("int64[]", learned=True, within=(0, 1))
    written = sf.State("int64[]", learned=True, within=COUNT)
    recoded = sf.State("int64[]", learned=True, within=COUNT)
    rehearsal_rows = sf.State("int64[]", learned=True, within=COUNT)
    last_sleep = sf.State("int64[]", learned=True, within=COUNT)

    @property
    def capacity(self) -> int:
        row = 4 * self.sizes["n"] + 4 * self.sizes["groups"] + 16 * self.sizes["kept"] + 18
        if (rows := int(self.megabytes * 1e6) // row) <= self.replay_steps:
            raise sf.FlowError(f"A row takes {row} bytes, so too few fit. Raise `megabytes`.")
        return rows

    @property
    def replay_rows(self) -> int:
        return (self.replays + 1) * (self.replay_steps + 1)

    @sf.kernel
    def step(self) -> None:
        """Record this tick, and grow tired when it is time."""
        if not self.learning:
            self.mid_episode = False
            return
        row = self.written % self.capacity
        copy(self.observation, self.observations[row])
        copy(self.choice.indices, self.choices[row])
        copy(self.belief.indices, self.beliefs.indices[self.bank, row])
        copy(self.belief.values, self.beliefs.values[self.bank, row])
        self.rewards[row], self.rarities[row] = self.reward, self.rarity
        self.terminal[row], self.follows[row] = self.terminated, self.mid_episode
        self.mid_episode = not (self.terminated or self.truncated)
        self.written += 1
        self.stale = self.asleep
        due = max(self.first_sleep, int(self.sleep_growth * float(self.last_sleep)))
        self.tired = self.written >= due and not self.asleep

    @sf.kernel
    def replay(self) -> None:
        """Send stretches of consecutive rows."""
        for out in sf.lanes(self.replay_rows):
            self.replay_follows[out] = False
        if self.learning and self.written > 1:
            for stretch in range(self.replays):
                self.send(stretch, self.written - 1 - sf.random_below(self.held()))
            if self.written % self.replay_steps == 0:
                self.send(self.replays, self.written - 1)

    @sf.kernel
    def sample(self) -> None:
        """Fall asleep, and draw observations in proportion to their rarity."""
        if not self.learning:
            return
        mass, held = 0.0, max(self.held(), 1)
        for row in range(held):
            mass += self.rarities[row]
            self.cumulative[row] = mass
        for out in sf.lanes(len(self.samples)):
            row = _first_above(self.cumulative, held, mass * sf.random())
            copy(self.observations[row], self.samples[out])
        self.tired, self.asleep, self.stale, self.rehearsing = False, True, True, True
        self.recoded, self.rehearsal_rows, self.last_sleep = 0, 0, self.written

    @sf.kernel
    def recall(self) -> None:
        """Send the next observations whose beliefs are out of date."""
        if not self.learning:
            return
        self.recoded = min(max(self.recoded, self.written - self.held()), self.written)
        self.batch_count = min(self.batch_rows, self.written - self.recoded)
        for out in sf.lanes(self.batch_count):
            copy(self.observations[(self.recoded + out) % self.capacity], self.batch[out])

    @sf.kernel
    def restore(self) -> None:
        """Cache their new beliefs in the spare bank."""
        if not self.learning:
            return
        for out in sf.lanes(self.batch_count):
            row = (self.recoded + out) % self.capacity
            copy(self.batch_beliefs.indices[out], self.beliefs.indices[1 - self.bank, row])
            copy(self.batch_beliefs.values[out], self.beliefs.values[1 - self.bank, row])
            self.rarities[row] = self.batch_rarities[out]
        self.recoded += self.batch_count
        self.stale = self.recoded < self.written

    @sf.kernel
    def rehearse(self) -> None:
        """Send random rows' old and new beliefs, so that learners can carry over what they know."""
        if not self.learning:
            return
        for out in sf.lanes(self.batch_rows):
            row = sf.random_below(max(self.held(), 1))
            copy(self.beliefs.indices[self.bank, row], self.old_beliefs.indices[out])
            copy(self.beliefs.values[self.bank, row], self.old_beliefs.values[out])
            copy(self.beliefs.indices[1 - self.bank, row], self.new_beliefs.indices[out])
            copy(self.beliefs.values[1 - self.bank, row], self.new_beliefs.values[out])
        rows = max(float(self.held()), self.rows_per_kernel * float(self.sizes["kernels"]))
        self.rehearsal_rows += self.batch_rows
        self.rehearsed = min(float(self.rehearsal_rows) / max(self.rehearsals * rows, 1.0), 1.0)
        self.rehearsing = self.rehearsed < 1.0

    @sf.kernel
    def wake(self) -> None:
        if not self.learning:
            return
        self.bank = 1 - self.bank
        self.asleep = False

    def held(self) -> int:
        return min(self.written, self.capacity)

    def send(self, stretch: int, newest: int) -> None:
        """Replay the steps that led up to one tick."""
        oldest = max(newest - self.replay_steps, self.written - self.held())
        for i in sf.lanes(newest - oldest + 1):
            row, out = (oldest + i) % self.capacity, stretch * (self.replay_steps + 1) + i
            copy(self.beliefs.indices[self.bank, row], self.replay_beliefs.indices[out])
            copy(self.beliefs.values[self.bank, row], self.replay_beliefs.values[out])
            copy(self.choices[row], self.replay_choices[out])
            self.replay_rewards[out] = self.rewards[row]
            self.replay_terminal[out] = self.terminal[row]
            self.replay_follows[out] = i > 0 and self.follows[row]


def _first_above(ascending: sf.Array, count: int, value: float) -> int:
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low
