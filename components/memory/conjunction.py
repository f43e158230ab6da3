import sapience_flow as sf

from ..reader import BeliefReader
from ..vectors import fill, pack


class Conjunction(BeliefReader):
    """The products of what some belief nodes see now with what Working Memory holds.

    A linear decider needs them, since the right response to a memory depends on the moment.
    """

    gain: sf.NonNegative = 1.0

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

    @sf.kernel
    def step(self) -> None:
        fill(self.products.values, 0.0)
        if self.wanted:
            self.look(self.belief.indices, self.belief.values)
            self.multiply(
                self.contents.indices,
                self.contents.values,
                self.products.indices,
                self.products.values,
            )

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        for row in range(min(self.batch_count, len(self.batch_wanted))):
            indices, values = self.batch_products.indices[row], self.batch_products.values[row]
            fill(values, 0.0)
            if self.batch_wanted[row]:
                self.look(self.batch_beliefs.indices[row], self.batch_beliefs.values[row])
                self.multiply(
                    self.batch_contents.indices[row],
                    self.batch_contents.values[row],
                    indices,
                    values,
                )

    def look(self, indices: sf.Array, values: sf.Array) -> None:
        self.gather(indices, values, self.present)
        pack(self.present, self.gain, self.seen.indices, self.seen.values, len(self.seen.values))

    def multiply(
        self, held: sf.Array, strengths: sf.Array, indices: sf.Array, values: sf.Array
    ) -> None:
        for k in sf.lanes(len(values)):
            now, then = k // len(held), k % len(held)
            indices[k] = self.seen.indices[now] * self.sizes["held"] + held[then]
            values[k] = self.seen.values[now] * strengths[then]
