import sapience_flow as sf


class Join(sf.Component):
    """Lays several vectors and scalars end to end, in the order that their edges are written."""

    parts = sf.Input("float32[n]", join=True)
    whole = sf.Output("float32[n]")

    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.whole)):
            self.whole[i] = self.parts[i]
