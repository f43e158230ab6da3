import math
from typing import Annotated

from annotated_types import Ge

import sapience_flow as sf

from ..vectors import COUNT, copy, copy_sparse, fill
from .replay import Replay

GAPPY = 0.01
"""A row with a gap is sampled this much less often, so that kernels learn from whole ones."""


class DataArchive(Replay):
    """Keeps experience, replays it while awake, and leads the agent through sleep (2020 preface).

    A sleep has it `sample` observations for new kernels to be made from; `recall` every row in
    order, and `restore` its new context; `rehearse` old and new contexts side by side; and `wake`.
    """

    first_sleep: sf.Count = 250
    sleep_growth: Annotated[float, Ge(1)] = 1.5
    """The next sleep comes when the count of rows has grown by this factor, or all are new."""
    sample_count: sf.Count = 1_024
    batch_rows: sf.Count = 64
    rehearsals: sf.NonNegative = 2.0
    """A sleep rehearses this many times the rows, or `rows_per_feature` a feature if more."""
    rows_per_feature: sf.NonNegative = 15.0

    renewed = sf.Input("bool[]", neutral=False)
    """The task has changed. Once it is awake, it forgets all its rows and starts as if newborn."""
    tired = sf.Output("bool[]", learned=True)
    samples = sf.Output("float32[sample_count, n]", learned=True, gaps=True)
    sample_poses = sf.Output("float32[sample_count, m]", learned=True, gaps=True)
    stale = sf.Output("bool[]", learned=True)
    batch = sf.Output("float32[batch_rows, n]", learned=True, gaps=True)
    batch_poses = sf.Output("float32[batch_rows, m]", learned=True, gaps=True)
    batch_choices = sf.Output("float32[batch_rows, groups of options]", learned=True)
    batch_follows = sf.Output("bool[batch_rows]", learned=True)
    batch_count = sf.Output("int64[]", learned=True, within=(0, "batch_rows"))
    batch_contexts = sf.Input("float32[batch_rows, kept of features]", join=True, neutral=0)
    batch_rarities = sf.Input("float32[batch_rows]", neutral=1)
    rehearsing = sf.Output("bool[]", learned=True)
    old_contexts = sf.Output("float32[batch_rows, kept of features]", learned=True)
    new_contexts = sf.Output("float32[batch_rows, kept of features]", learned=True)
    rehearsed = sf.Output("float32[]", learned=True, within=(0, 1))
    """How far the rehearsal has come, from 0 to 1."""
    asleep = sf.Output("bool[]", learned=True)

    outdated = sf.State("bool[]", learned=True)
    recoded = sf.State("int64[]", learned=True, within=COUNT)
    rehearsal_rows = sf.State("int64[]", learned=True, within=COUNT)
    last_sleep = sf.State("int64[]", learned=True, within=COUNT)

    @sf.kernel
    def step(self) -> None:
        """Record this tick, and grow tired when it is time."""
        if not self.learning:
            self.mid_episode = False
            return
        self.outdated = self.outdated or self.renewed
        if self.outdated and not self.asleep:
            self.written, self.last_sleep, self.outdated, self.mid_episode = 0, 0, False, False
            if self.weighted:
                fill(self.priorities, 0.0)
        row = self.record()
        if self.weighted:
            self.prioritise(row, self.top_priority if self.top_priority > 0.0 else 1e-12)
        self.stale = self.asleep
        gap = min((self.sleep_growth - 1.0) * float(self.last_sleep), float(self.capacity))
        due = max(self.first_sleep, self.last_sleep + int(gap))
        self.tired = self.written >= due and not self.asleep

    @sf.learns
    @sf.kernel
    def sample(self) -> None:
        """Fall asleep, and draw observations in proportion to their rarity and any priority."""
        mass, held = 0.0, max(self.held(), 1)
        for row in range(held):
            priority = self.priorities[self.capacity + row] if self.weighted else 1.0
            gaps = 0
            for i in sf.lanes(self.observations.shape[1]):
                gaps += math.isnan(self.observations[row, i])
            mass += self.rarities[row] * priority * (GAPPY if sf.total(gaps) > 0 else 1.0)
            self.cumulative[row] = mass
        for out in sf.lanes(len(self.samples)):
            row = _first_above(self.cumulative, held, mass * sf.random())
            copy(self.observations[row], self.samples[out])
            copy(self.poses[row], self.sample_poses[out])
        self.tired, self.asleep, self.stale, self.rehearsing = False, True, True, True
        self.recoded, self.rehearsal_rows, self.last_sleep = 0, 0, self.written

    @sf.learns
    @sf.kernel
    def recall(self) -> None:
        """Send the next rows whose contexts are out of date."""
        oldest = self.written - self.held()
        self.recoded = min(max(self.recoded, oldest), self.written)
        self.batch_count = min(self.batch_rows, self.written - self.recoded)
        for out in sf.lanes(self.batch_count):
            row = (self.recoded + out) % self.capacity
            copy(self.observations[row], self.batch[out])
            copy(self.poses[row], self.batch_poses[out])
            copy_sparse(self.choices[row], self.batch_choices[out])
            self.batch_follows[out] = self.follows[row] and self.recoded + out > oldest

    @sf.learns
    @sf.kernel
    def restore(self) -> None:
        """Cache their new contexts in the spare bank."""
        for out in sf.lanes(min(self.batch_count, self.capacity)):
            row = (self.recoded + out) % self.capacity
            copy_sparse(self.batch_contexts[out], self.contexts[1 - self.bank, row])
            self.rarities[row] = self.batch_rarities[out]
        self.recoded += self.batch_count
        self.stale = self.recoded < self.written

    @sf.learns
    @sf.kernel
    def rehearse(self) -> None:
        """Send random rows' old and new contexts, for learners to carry over what they know."""
        for out in sf.lanes(self.batch_rows):
            row = sf.random_below(max(self.held(), 1))
            copy_sparse(self.contexts[self.bank, row], self.old_contexts[out])
            copy_sparse(self.contexts[1 - self.bank, row], self.new_contexts[out])
        rows = max(float(self.held()), self.rows_per_feature * float(self.sizes["features"]))
        self.rehearsal_rows += self.batch_rows
        self.rehearsed = min(float(self.rehearsal_rows) / max(self.rehearsals * rows, 1.0), 1.0)
        self.rehearsing = self.rehearsed < 1.0

    @sf.learns
    @sf.kernel
    def wake(self) -> None:
        self.bank = 1 - self.bank
        self.asleep = False


def _first_above(ascending: sf.Array, count: int, value: float) -> int:
    low, high = 0, count - 1
    while low < high:
        middle = (low + high) // 2
        if ascending[middle] > value:
            high = middle
        else:
            low = middle + 1
    return low
