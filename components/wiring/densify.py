import sapience_flow as sf


class Densify(sf.Component):
    """Writes a sparse vector out in full."""

    sparse = sf.Input("float32[k of n]")
    dense = sf.Output("float32[n]")

    @sf.kernel
    def step(self) -> None:
        for i in sf.lanes(len(self.dense)):
            self.dense[i] = 0.0
        for k in sf.lanes(len(self.sparse.values)):
            if self.sparse.values[k] != 0.0:
                self.dense[self.sparse.indices[k]] = self.sparse.values[k]
