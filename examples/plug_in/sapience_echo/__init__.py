import sapience_flow as sf


class Fade(sf.Component):
    """Adds a fainter copy of one signal to another."""

    gain: sf.Fraction = 0.5
    direct = sf.Input("float32[n]")
    reflected = sf.Input("float32[n]", neutral=0)
    mixed = sf.Output("float32[n]")

    def step(self) -> None:
        self.mixed = self.direct + self.gain * self.reflected
