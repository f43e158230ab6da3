import sapience_flow as sf

from ..vectors import copy


class Handover(sf.Component):
    """Gives each bout to the reflex or to voluntary control, fading from one to the other (4.9).

    The fade starts at the first termination or change in reward, since until then there is
    nothing to learn from. A frozen agent is wholly voluntary.
    """

    fade: sf.Positive = 1_500.0
    """The ticks over which the reflex's chance of a bout falls from 1 to 0."""

    voluntary = sf.Input("float32[groups of options]")
    reflex = sf.Input("float32[groups of options]")
    new_bout = sf.Input("bool[]", neutral=True)
    reward = sf.Input("float32[]")
    terminated = sf.Input("bool[]")
    choice = sf.Output("float32[groups of options]")
    reflexive = sf.Output("bool[]")

    faded = sf.State("int64[]", learned=True)
    rewarded = sf.State("bool[]", learned=True)
    first_reward = sf.State("float32[]", learned=True)
    mid_episode = sf.State("bool[]")

    @sf.kernel
    def step(self) -> None:
        if self.mid_episode:
            if not self.rewarded:
                self.rewarded, self.first_reward = True, self.reward
            if self.faded > 0 or self.terminated or self.reward != self.first_reward:
                self.faded += 1
        self.mid_episode = True
        if self.new_bout:
            self.reflexive = sf.random() * self.fade >= float(self.faded)
        self.reflexive = self.reflexive and self.learning
        copy(self.reflex.indices if self.reflexive else self.voluntary.indices, self.choice.indices)
        copy(self.reflex.values if self.reflexive else self.voluntary.values, self.choice.values)
