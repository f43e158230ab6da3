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
    """Start only at the first termination or change in reward, when there is something to learn."""

    voluntary = sf.Input("float32[n]", neutral=0)
    reflex = sf.Input("float32[n]")
    new_bout = sf.Input("bool[]", neutral=True)
    reward = sf.Input("float32[]", neutral=0)
    terminated = sf.Input("bool[]", neutral=False)
    action = sf.Output("float32[n]")
    reflexive = sf.Output("bool[]")
    """Whether the reflex has the greater part in this action."""
    fading = sf.Output("bool[]")

    faded = sf.State("int64[]", learned=True, within=COUNT)
    rewarded = sf.State("bool[]", learned=True)
    first_reward = sf.State("float32[]", learned=True)
    mid_episode = sf.State("bool[]")

    @sf.kernel
    def step(self) -> None:
        if self.mid_episode:
            if not self.rewarded:
                self.rewarded, self.first_reward = True, self.reward
            eventful = self.terminated or self.reward != self.first_reward
            if self.faded > 0 or eventful or not self.waits:
                self.faded += 1
        self.mid_episode = True
        self.fading = float(self.faded) < self.fade
        share = max(1.0 - float(self.faded) / self.fade, 0.0) if self.learning else 0.0
        if self.blends or share == 0.0:
            self.reflexive = share > 0.5
        elif self.new_bout:
            self.reflexive = sf.random() < share
        weight = share if self.blends else float(self.reflexive)
        for i in sf.lanes(len(self.action)):
            self.action[i] = weight * self.reflex[i] + (1.0 - weight) * self.voluntary[i]
