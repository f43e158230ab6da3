import math

import sapience_flow as sf

from ..linear import bands, nudge, padded, read_out, replace
from ..reader import BeliefReader, Names
from ..vectors import copy_sparse, fill, pack, softmax


class SequentialMemory(BeliefReader):
    """A delay line of beliefs, and a single layer that predicts the next from it (chapter 5).

    For each of its nodes, prediction = softmax(w . line), which learns by cross-entropy:

        w . line += rate (next belief - prediction)

    Linked to the root it is the thesis's hippocampus, and to all nodes the preface's thalamus.
    """

    nodes: Names = ("root",)
    taps: sf.Count = 3
    rate: sf.NonNegative = 1.0
    gain: sf.NonNegative = 1.0
    """Of the `history`, spread over its taps and nodes."""
    horizon: sf.Count = 1
    """How many ticks `recall` looks ahead."""

    prediction = sf.Output("float32[kernels]", within=(0, 1))
    history = sf.Output("float32[taps * slots of delayed]")
    recalled = sf.Output("float32[horizon, linked]")
    batch_follows = sf.Input("bool[batch_rows]")
    batch_histories = sf.Output("float32[batch_rows, taps * slots of delayed]", learned=True)

    weights = sf.State("float32[delayed, columns]", learned=True)
    expected = sf.State("float32[linked]")
    logits = sf.State("float32[columns]")
    parts = sf.State("float32[bands, columns]")
    imagined = sf.State("float32[taps * slots of delayed]")
    new_weights = sf.State("float32[delayed, columns]", learned=True)
    new_history = sf.State("float32[taps * slots of delayed]", learned=True)
    new_expected = sf.State("float32[linked]", learned=True)

    @property
    def delayed(self) -> int:
        return self.taps * self.linked

    @property
    def columns(self) -> int:
        return padded(self.linked)

    @property
    def bands(self) -> int:
        return bands(self.taps * self.slots)

    @property
    def strength(self) -> float:
        return self.gain / math.sqrt(self.taps * self.links)

    @sf.kernel
    def read(self) -> None:
        """2a: take in the latest belief."""
        self.gather(self.belief, self.present)

    @sf.learns
    @sf.kernel
    def learn(self) -> None:
        """2b: train the last prediction towards it."""
        self.correct(self.history, self.expected, self.weights)

    @sf.kernel
    def shift(self) -> None:
        """2c: push it into the delay line."""
        self.push(self.history, self.present)

    @sf.kernel
    def predict(self) -> None:
        """2d: predict the next belief."""
        self.send()

    @sf.kernel
    def recall(self) -> None:
        """Run ahead on a copy of the line, feeding back each node's likeliest kernel (5.3)."""
        copy_sparse(self.history, self.imagined)
        for ahead in range(len(self.recalled)):
            self.look_ahead(self.imagined, self.weights, self.recalled[ahead])
            self.sharpen(self.recalled[ahead])
            self.push(self.imagined, self.recalled[ahead])

    @sf.learns
    @sf.kernel
    def recode(self) -> None:
        """Learn afresh from a batch of newly encoded beliefs, and give each its delay line."""
        for row in range(min(self.batch_count, len(self.batch_follows))):
            self.gather(self.batch_beliefs[row], self.present)
            if self.batch_follows[row]:
                self.look_ahead(self.new_history, self.new_weights, self.new_expected)
                self.correct(self.new_history, self.new_expected, self.new_weights)
            else:
                fill(self.new_history.values, 0.0)
            self.push(self.new_history, self.present)
            copy_sparse(self.new_history, self.batch_histories[row])

    @sf.learns
    @sf.kernel
    def commit(self) -> None:
        replace(self.weights, self.new_weights)
        copy_sparse(self.new_history, self.history)
        self.send()

    def send(self) -> None:
        self.look_ahead(self.history, self.weights, self.expected)
        for i in sf.lanes(len(self.expected)):
            self.prediction[self.kernel_of[i]] = min(self.expected[i], 1.0)

    def look_ahead(self, line: sf.Sparse, weights: sf.Array, out: sf.Array) -> None:
        read_out(line, len(line.values), weights, self.logits, self.parts)
        for link in sf.teams(len(self.first_kernel) - 1):
            softmax(self.logits, 1.0, self.first_kernel[link], self.first_kernel[link + 1], out)

    def correct(self, line: sf.Sparse, expected: sf.Array, weights: sf.Array) -> None:
        """A node that has seen nothing teaches nothing."""
        fill(self.logits, 0.0)
        for link in sf.teams(len(self.first_kernel) - 1):
            first, last, seen = self.first_kernel[link], self.first_kernel[link + 1], 0.0
            for i in sf.lanes(first, last):
                seen += self.present[i]
            seen = sf.total(seen)
            for i in sf.lanes(first, last):
                self.logits[i] = self.rate * (self.present[i] - seen * expected[i])
        nudge(line, len(line.values), weights, self.logits)

    def push(self, line: sf.Sparse, newest: sf.Array) -> None:
        indices, values = line
        slots, width = self.slots, len(newest)
        for tap in range(self.taps - 1, 0, -1):
            for k in sf.lanes(tap * slots, (tap + 1) * slots):
                indices[k] = indices[k - slots] % width + tap * width
                values[k] = values[k - slots]
        pack(newest, self.strength, line, slots, self.tallies)

    def sharpen(self, chances: sf.Array) -> None:
        for link in sf.lanes(len(self.first_kernel) - 1):
            first, last = self.first_kernel[link], self.first_kernel[link + 1]
            best = first
            for i in range(first, last):
                best = i if chances[i] > chances[best] else best
            for i in range(first, last):
                chances[i] = float(i == best)
