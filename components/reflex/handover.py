import sapience_flow as sf

from ..vectors import COUNT


class Handover(sf.Component):
    """Fades from the reflex to voluntary control (section 4.9). A frozen agent is all voluntary.

    The reflex's share falls evenly from 1 to 0. It is either its weight in a blend of the two
    actions, or its chance of getting a whole bout.
    """

    fade: sf.Positive = 1_500.0
    """The ticks that the fade takes."""
    blends: bool = False
    waits: bool = True
    """Start only when there is something to learn: at the first termination, or change in reward
    that is not just the cost of a stronger or weaker action."""
    patience: sf.Positive = 20_000.0
    """While it waits, it still fades over this many ticks."""

    voluntary = sf.Input("float32[n]", neutral=0)
    reflex = sf.Input("float32[n]")
    able = sf.Input("bool[]", neutral=True)
    """If the reflex is not, control is voluntary from the start."""
    new_bout = sf.Input("bool[]", neutral=True)
    reward = sf.Input("float32[]", neutral=0)
    terminated = sf.Input("bool[]", neutral=False)
    renewed = sf.Input("bool[]", neutral=False)
    """The task has changed, so the reflex explores again."""
    action = sf.Output("float32[n]")
    reflexive = sf.Output("bool[]")
    """Whether the reflex has the greater part in this action."""
    fading = sf.Output("bool[]")

    faded = sf.State("int64[]", learned=True, within=COUNT)
    age = sf.State("int64[]", learned=True, within=COUNT)
    last_reward = sf.State("float32[]")
    efforts = sf.State("float32[2]", initial=-1)
    """The squared lengths of the last two actions, the latest first."""

    @property
    def limit(self) -> float:
        return max(self.patience, self.fade)

    @sf.kernel
    def step(self) -> None:
        if self.renewed:
            self.age, self.faded = 0, 0
        unexplained = self.reward != self.last_reward and self.efforts[0] == self.efforts[1] >= 0.0
        self.faded += int(self.faded > 0 or self.terminated or unexplained or not self.waits)
        self.age += 1
        share = 1.0 - max(float(self.faded) / self.fade, float(self.age) / self.limit)
        self.fading = share > 0.0 and self.able
        share = share if self.fading and self.learning else 0.0
        if self.blends or share == 0.0:
            self.reflexive = share > 0.5
        elif self.new_bout:
            self.reflexive = sf.random() < share
        weight = share if self.blends else float(self.reflexive)
        effort = 0.0
        for i in sf.lanes(len(self.action)):
            self.action[i] = weight * self.reflex[i] + (1.0 - weight) * self.voluntary[i]
            effort += self.action[i] * self.action[i]
        self.efforts[1] = self.efforts[0]
        self.efforts[0], self.last_reward = sf.total(effort), self.reward
