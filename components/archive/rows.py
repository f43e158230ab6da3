"""What the Data Archive keeps."""

import sapience_flow as sf

from ..vectors import COUNT, copy, copy_sparse


class Rows(sf.Component):
    """A row is one tick: what was sensed, with the choice and the reward that led to it.

    Each row caches its context in two banks: the one in use, and the one that a sleep is filling.
    """

    freezes_itself = True

    megabytes: sf.Positive = 256.0
    """The most that the rows take. When it is full, the oldest go."""

    observation = sf.Input("float32[n]", gaps=True)
    pose = sf.Input("float32[m]", neutral=0, gaps=True)
    reward = sf.Input("float32[]", neutral=0)
    terminated = sf.Input("bool[]", neutral=False)
    truncated = sf.Input("bool[]", neutral=False)
    choice = sf.Input("float32[groups of options]", neutral=0)
    """What was carried out on the last tick."""
    context = sf.Input("float32[kept of features]", neutral=0)
    rarity = sf.Input("float32[]", neutral=1)

    observations = sf.State("float32[capacity, n]", learned=True, gaps=True)
    poses = sf.State("float32[capacity, m]", learned=True, gaps=True)
    rewards = sf.State("float32[capacity]", learned=True)
    terminal = sf.State("bool[capacity]", learned=True)
    follows = sf.State("bool[capacity]", learned=True)
    choices = sf.State("float32[capacity, groups of options]", learned=True)
    contexts = sf.State("float32[2, capacity, kept of features]", learned=True)
    rarities = sf.State("float32[capacity]", learned=True)
    priorities = sf.State("float64[2 * capacity]", learned=True)
    """A tree of sums: entry i is the sum of 2i and 2i + 1, and the second half is the rows' own."""
    cumulative = sf.State("float64[capacity]", learned=True)

    mid_episode = sf.State("bool[]")
    bank = sf.State("int64[]", learned=True, within=(0, 1))
    written = sf.State("int64[]", learned=True, within=COUNT)

    @property
    def capacity(self) -> int:
        n, m, groups, kept = (self.sizes[name] for name in ("n", "m", "groups", "kept"))
        row = 4 * (n + m) + 8 * groups + 16 * kept + 34
        if (rows := int(self.megabytes * 1e6) // row) < 2:
            raise sf.FlowError(f"A row takes {row} bytes, so too few fit. Raise `megabytes`.")
        return rows

    def held(self) -> int:
        return int(min(self.written, self.capacity))

    def record(self) -> int:
        row = self.written % self.capacity
        copy(self.observation, self.observations[row])
        copy(self.pose, self.poses[row])
        copy_sparse(self.choice, self.choices[row])
        copy_sparse(self.context, self.contexts[self.bank, row])
        self.rewards[row], self.rarities[row] = self.reward, self.rarity
        self.terminal[row], self.follows[row] = self.terminated, self.mid_episode
        self.mid_episode = not (self.terminated or self.truncated)
        self.written += 1
        return int(row)
