import math
from collections.abc import Iterator
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge

import sapience_flow as sf

from ..pictures import bands
from ..reader import BeliefReader
from ..segments import owners, positions, starts, take
from ..vectors import STRETCH, copy, fill, pack, stretches

GATES = {"keep": 0, "store": 1, "recall": 2, "set": 1, "clear": 3}
KEEP, STORE, RECALL, CLEAR = range(4)


class WorkingMemory(BeliefReader):
    """Gated cells, each with a group of options for the deciders to choose from (chapter 8).

    There is a discrete cell for each of its belief nodes. `store` fills it with the node's
    posterior, and `recall` sends that back as virtual evidence. A binary cell is `set` or `clear`.
    The deciders always see the contents, and an episode's end empties them.
    """

    gates: tuple[Literal["keep", "store", "recall"], ...] = ("store", "recall")
    """A decider that picks in every group on every tick needs `keep`."""
    eager: bool = False
    """Whether an empty discrete cell stores unasked. It has nothing to lose."""
    binary: Annotated[int, Ge(0)] = 0
    gain: sf.NonNegative = 1.0
    """Of the contents, spread over the cells."""

    choices = sf.Input("float32[picks of choosable]", join=True, neutral=0)
    """From any number of deciders. A later one overrules an earlier."""
    changed = sf.Input("bool[]", neutral=True)
    offered = sf.Output("float32[options]", initial=1)
    contents = sf.Output("float32[slots + binary of held]")
    recalled = sf.Output("float32[slots of kernels]", within=(0, 1))
    batch_follows = sf.Input("bool[batch_rows]")
    batch_choices = sf.Input("float32[batch_rows, groups of archived]")
    batch_contents = sf.Output("float32[batch_rows, slots + binary of held]", learned=True)

    gate_of = sf.Table("int32[options]")
    cell_of = sf.Table("int32[options]")
    option_of = sf.Table("int32[choosable]")
    archived_option_of = sf.Table("int32[archived]")
    picked = sf.State("float32[cells of options]")
    stored = sf.State("float32[held]", within=(0, 1))
    echo = sf.State("float32[linked]")
    replayed = sf.State("float32[cells of options]")
    new_stored = sf.State("float32[held]", learned=True, within=(0, 1))
    new_present = sf.State("float32[linked]", learned=True, within=(0, 1))

    @property
    def held(self) -> sf.Size:
        bits = [sf.Segment(f"bit {i}", (1,)) for i in range(self.binary)]
        return sf.Size.of([*self.linked.segments, *bits])

    @property
    def cells(self) -> int:
        return self.links + self.binary

    @cached_property
    def menus(self) -> list[tuple[str, ...]]:
        if "store" not in self.gates:
            raise sf.FlowError("A cell that cannot `store` stays empty. Add that to `gates`.")
        bit = ("keep", "set", "clear") if "keep" in self.gates else ("set", "clear")
        return [self.gates] * self.links + [bit] * self.binary

    @property
    def options(self) -> sf.Size:
        cells = zip(self.held.segments, self.menus, strict=True)
        return sf.Size.of(sf.Segment(f"cell {c.name}", (len(menu),), "choice") for c, menu in cells)

    @property
    def stretches(self) -> int:
        return stretches(self.held, STRETCH)

    @property
    def strength(self) -> float:
        return self.gain / math.sqrt(self.cells)

    def setup(self) -> None:
        super().setup()
        self.gate_of = np.array([GATES[gate] for menu in self.menus for gate in menu])
        self.cell_of = owners(self.options)
        self.option_of = positions(self.sizes["choosable"], self.options)
        self.archived_option_of = positions(self.sizes["archived"], self.options)

    @sf.kernel
    def gate(self) -> None:
        """5a: set the gates as the deciders say."""
        fill(self.picked.values, 0.0)
        if self.changed:
            take(self.choices, self.option_of, self.cell_of, self.picked)

    @sf.kernel
    def store(self) -> None:
        """5b: fill the cells whose input gate is open."""
        self.gather(self.belief, self.present)
        self.write(self.picked, self.present, self.stored)
        self.show(self.stored, self.contents)

    @sf.kernel
    def recall(self) -> None:
        """5c: send the cells whose output gate is open to the belief network."""
        fill(self.echo, 0.0)
        for cell in sf.lanes(len(self.first_kernel) - 1):
            if self.gate_at(self.picked, cell) == RECALL:
                for i in range(self.first_kernel[cell], self.first_kernel[cell + 1]):
                    self.echo[i] = self.stored[i]
        pack(self.echo, 1.0, self.recalled, self.slots, self.tallies)
        indices = self.recalled.indices
        for k in sf.lanes(len(indices)):
            indices[k] = self.kernel_of[indices[k]]

    @sf.kernel
    def offer(self) -> None:
        """Offer the gates only when the input has changed, which spares the deciders most ticks."""
        fill(self.offered, float(self.changed))

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        """Work the archived gates again on newly encoded beliefs, to give each row contents."""
        for row in range(min(self.batch_count, len(self.batch_follows))):
            fill(self.replayed.values, 0.0)
            take(self.batch_choices[row], self.archived_option_of, self.cell_of, self.replayed)
            self.write(self.replayed, self.new_present, self.new_stored)
            if not self.batch_follows[row]:
                fill(self.new_stored, 0.0)
            self.show(self.new_stored, self.batch_contents[row])
            self.gather(self.batch_beliefs[row], self.new_present)

    @sf.learns
    @sf.kernel
    def commit(self) -> None:
        """Wake with the same memories, in the new kernels' terms."""
        copy(self.new_stored, self.stored)
        self.write(self.picked, self.new_present, self.stored)
        self.show(self.stored, self.contents)
        fill(self.recalled.values, 0.0)

    def views(self) -> Iterator[sf.Picture]:
        cells = np.split(self.stored, starts(self.held)[1:-1])
        rows = [cells[first : first + 8] for first in range(0, min(len(cells), 128), 8)]
        yield sf.Picture("what each cell holds", bands(rows))

    def gate_at(self, picked: sf.Sparse, cell: int) -> int:
        return int(self.gate_of[picked.indices[cell]]) if picked.values[cell] != 0.0 else KEEP

    def write(self, picked: sf.Sparse, present: sf.Array, stored: sf.Array) -> None:
        discrete = len(self.first_kernel) - 1
        for cell in sf.lanes(len(picked.values)):
            gate = self.gate_at(picked, cell)
            if cell >= discrete and gate != KEEP:
                stored[len(present) + cell - discrete] = float(gate == STORE)
            elif gate == STORE or (cell < discrete and self.eager and self.is_empty(stored, cell)):
                for i in range(self.first_kernel[cell], self.first_kernel[cell + 1]):
                    stored[i] = min(present[i], 1.0)

    def is_empty(self, stored: sf.Array, cell: int) -> bool:
        mass = 0.0
        for i in range(self.first_kernel[cell], self.first_kernel[cell + 1]):
            mass += stored[i]
        return mass == 0.0

    def show(self, stored: sf.Array, contents: sf.Sparse) -> None:
        pack(stored, self.strength, contents, len(contents.values), self.tallies)
