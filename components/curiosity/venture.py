import sapience_flow as sf

from ..segments import starts, up_to_root
from ..vectors import fill


class Venture(sf.Component):
    """Curiosity about actions: picks an option that has never been tried in this very situation.

    It acts only where situations can be counted, which is where the belief's root is a table and
    so keeps a single kernel.
    """

    freezes_itself = True

    belief = sf.Input("float32[kept of kernels]")
    done = sf.Input("float32[groups of options]")
    """What was carried out on the last tick."""
    renewed = sf.Input("bool[]", neutral=False)
    choice = sf.Output("float32[groups of options]")

    first_option = sf.Table("int64[groups + 1]")
    tried = sf.State("bool[kernels, options]", learned=True)
    last_situation = sf.State("int64[]", within=(0, "kernels - 1"))
    seen = sf.State("bool[]")

    @property
    def countable(self) -> bool:
        return up_to_root(self.sizes["kept"]) == 1

    def setup(self) -> None:
        if len(self.sizes["options"].segments) != self.sizes["groups"]:
            raise sf.FlowError("Its options must come in a named segment for each group.")
        self.first_option = starts(self.sizes["options"])

    @sf.kernel
    def step(self) -> None:
        fill(self.choice.values, 0.0)
        if not (self.learning and self.countable):
            return
        for k in range(len(self.done.values) if self.seen else 0):
            if self.done.values[k] != 0.0:
                self.tried[self.last_situation, self.done.indices[k]] = True
        for situation in sf.lanes(len(self.tried) if self.renewed else 0):
            for option in range(self.tried.shape[1]):
                self.tried[situation, option] = False
        self.last_situation, self.seen = self.belief.indices[0], self.belief.values[0] > 0.0
        for group in sf.lanes(len(self.choice.values) if self.seen else 0):
            untried = 0
            for option in range(self.first_option[group], self.first_option[group + 1]):
                if not self.tried[self.last_situation, option]:
                    untried += 1
                    if sf.random_below(untried) == 0:
                        self.choice.indices[group], self.choice.values[group] = option, 1.0
