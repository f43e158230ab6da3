import sapience_flow as sf

from ..vectors import COUNT

WARM_UP = 200


class Vigilance(sf.Component):
    """Notices that the task has changed, from a long run of outcomes that are worse than expected.

    R is the highest that the mean |reward| has been, since a master's costs can be tiny beside
    those of one slip. With the usual dopamine taken as at most zero, it keeps Page's sum

        shortfall      = usual dopamine - dopamine + (usual value - value) / horizon
        disappointment = max(0, disappointment + shortfall - slack R)

    The task is `renewed` for one tick when that passes patience R + caution variance / (slack R).
    The first term outlasts a few bad episodes, and the second a run of bad luck. The value is
    there because a critic soon learns to expect the worst, and its dopamine then shows nothing.
    """

    slack: sf.Positive = 0.2
    patience: sf.Positive = 350.0
    caution: sf.NonNegative = 25.0
    horizon: sf.Positive = 130.0
    """The ticks of reward that a value stands for: about 1 / (1 - discount)."""
    settling: sf.Count = 10_000
    """The ticks at the start of each task in which it only watches."""
    memory: sf.Count = 50_000
    """Its means follow about this many ticks."""

    dopamine = sf.Input("float32[]")
    value = sf.Input("float32[]", neutral=0)
    reward = sf.Input("float32[]")
    renewed = sf.Output("bool[]")

    age = sf.State("int64[]", learned=True, within=COUNT)
    mean_reward = sf.State("float64[]", learned=True)
    stakes = sf.State("float64[]", learned=True)
    usual = sf.State("float64[]", learned=True)
    usual_value = sf.State("float64[]", learned=True)
    variance = sf.State("float64[]", learned=True)
    disappointment = sf.State("float64[]", learned=True)

    @sf.kernel
    def step(self) -> None:
        self.age += 1
        rate = 2.0 / float(min(self.age, 2 * self.memory) + 1)  # The first ticks soon count little.
        surprise = self.dopamine - self.usual
        self.mean_reward += rate * (abs(self.reward) - self.mean_reward)
        self.stakes = max(self.stakes, self.mean_reward) if self.age > WARM_UP else 0.0
        self.usual += rate * surprise
        self.usual_value += rate * (self.value - self.usual_value)
        self.variance += rate * (surprise * surprise - self.variance)

        slack = self.slack * self.stakes
        fall = (self.usual_value - self.value) / self.horizon
        shortfall = min(self.usual, 0.0) - self.dopamine + fall - slack
        watching = self.learning and self.age > self.settling and slack > 0.0
        self.disappointment = max(self.disappointment + shortfall, 0.0) if watching else 0.0
        excess = self.disappointment - self.patience * self.stakes
        self.renewed = watching and excess * slack > self.caution * self.variance
        if self.renewed:
            self.age = 0
