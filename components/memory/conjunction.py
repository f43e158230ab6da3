import sapience_flow as sf

from ..reader import BeliefReader
from ..vectors import fill, pack


class Conjunction(BeliefReader):
    """The products of what some belief nodes see now with what Working Memory holds.

    A linear decider needs them, since the right response to a memory depends on the moment.
    """

    gain: sf.NonNegative = 1.0
    table_gain: sf.NonNegative = 1.0
    """The gain where it sees one kernel at a time, as a table gives. Such products are exact."""

    contents = sf.Input("float32[memories of held]")
    wanted = sf.Input("bool[]", neutral=True)
    """While it is false, the products are zero."""
    products = sf.Output("float32[slots * memories of linked * held]")
    batch_contents = sf.Input("float32[batch_rows, memories of held]")
    batch_wanted = sf.Input("bool[batch_rows]", neutral=True)
    batch_products = sf.Output(
        "float32[batch_rows, slots * memories of linked * held]", learned=True
    )

    seen = sf.State("float32[slots of linked]")

    @property
    def strength(self) -> float:
        return self.table_gain if self.slots == 1 else self.gain

    @sf.kernel
    def step(self) -> None:
        fill(self.products.values, 0.0)
        if self.wanted:
            self.multiply(self.belief, self.contents, self.products)

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        for row in range(min(self.batch_count, len(self.batch_wanted))):
            products = self.batch_products[row]
            fill(products.values, 0.0)
            if self.batch_wanted[row]:
                self.multiply(self.batch_beliefs[row], self.batch_contents[row], products)

    def multiply(self, belief: sf.Sparse, contents: sf.Sparse, products: sf.Sparse) -> None:
        self.gather(belief, self.present)
        pack(self.present, self.strength, self.seen, self.slots, self.tallies)
        indices, values = products
        for k in sf.lanes(len(values)):
            now, then = k // len(contents.values), k % len(contents.values)
            indices[k] = self.seen.indices[now] * self.sizes["held"] + contents.indices[then]
            values[k] = self.seen.values[now] * contents.values[then]
