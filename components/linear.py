"""A single layer over a sparse input. Weights are stored by input, so only active rows are read."""

import math

import sapience_flow as sf

from .vectors import copy, stretches

NARROW = 16
"""Up to this many columns go four at a time, since a loop along a row would cost more than it."""
BAND, TILE = 64, 512
"""A team reads this many slots by this many columns. Sums then depend on no count of threads."""

Span = tuple[int, int]


class LinearLearner(sf.Component):
    """A part whose knowledge is one layer of weights over beliefs, and so must outlive them.

    In sleep, `refit` teaches new weights to give, from the new beliefs, what the old weights gave
    from the old. An archived context must begin with what the part sees when awake.
    """

    freezes_itself = True

    last_refit_rate: sf.Fraction = 0.2
    diligence: sf.Fraction = 0.25
    """The share of a sleep's rehearsal that it learns from."""

    old_contexts = sf.Input("float32[batch_rows, room of archived]")
    new_contexts = sf.Input("float32[batch_rows, room of archived]")
    rehearsed = sf.Input("float32[]", within=(0, 1))

    weights = sf.State("float32[rows, columns]", learned=True)
    new_weights = sf.State("float32[rows, columns]", learned=True)
    outputs = sf.State("float32[columns]")
    change = sf.State("float32[columns]")
    parts = sf.State("float32[bands, columns]")

    @property
    def units(self) -> int:
        raise NotImplementedError

    @property
    def features(self) -> int:
        """The length of its input."""
        return self.sizes["kernels"]

    @property
    def active(self) -> int:
        """The most entries of its input that are not zero."""
        return self.sizes["kept"]

    @property
    def rows(self) -> int:
        archived, room = self.sizes["archived"], self.sizes["room"]
        if archived and (archived < self.features or room < self.active):
            raise sf.FlowError(
                f"It sees {self.active} of {self.features} entries, but the archived contexts have "
                f"only {room} of {archived}. Archive all that it sees."
            )
        return max(self.features, archived)

    @property
    def columns(self) -> int:
        return padded(self.units)

    @property
    def bands(self) -> int:
        return bands(self.active)

    @sf.learns
    @sf.kernel
    def refit(self) -> None:
        old, rate = self.weights, 1.0 - (1.0 - self.last_refit_rate) * self.rehearsed
        count = self.active
        for row in range(math.ceil(self.diligence * float(len(self.old_contexts.values)))):
            read_out(self.old_contexts[row], count, old, self.change, self.parts)
            read_out(self.new_contexts[row], count, self.new_weights, self.outputs, self.parts)
            for column in sf.lanes(len(self.change)):
                self.change[column] = rate * (self.change[column] - self.outputs[column])
            nudge(self.new_contexts[row], count, self.new_weights, self.change)

    @sf.learns
    @sf.kernel
    def commit(self) -> None:
        replace(self.weights, self.new_weights)

    def consult(self, context: sf.Sparse) -> None:
        """Put a context's read-out in `outputs`."""
        read_out(context, self.active, self.weights, self.outputs, self.parts)


def padded(columns: int) -> int:
    return -(-columns // 4) * 4


def replace(weights: sf.Array, new_weights: sf.Array) -> None:
    """Put the new weights in place, and leave zeros for the next sleep."""
    for row in sf.lanes(len(weights)):
        for column in range(weights.shape[1]):
            weights[row, column] = new_weights[row, column]
            new_weights[row, column] = 0.0


def bands(slots: int) -> int:
    return max(stretches(slots, BAND), 1)


def read_out(
    context: sf.Sparse, count: int, weights: sf.Array, out: sf.Array, parts: sf.Array
) -> None:
    """out = input . weights, over the input's first `count` slots. `parts` has a row a band."""
    indices, values = context
    if len(out) > NARROW:
        across = stretches(len(out), TILE)
        for tile in sf.teams(bands(count) * across):
            band, left = tile // across, TILE * (tile % across)
            slots = BAND * band, min(BAND * (band + 1), count)
            read_tile(context, slots, weights, (left, min(left + TILE, len(out))), parts[band])
        copy(parts[0], out)
        for later in range(1, bands(count)):
            for column in sf.lanes(len(out)):
                out[column] += parts[later, column]
        return
    count = trimmed(values, count)
    for at in range(0, len(out), 4):
        a, b, c, d = 0.0, 0.0, 0.0, 0.0
        for k in sf.lanes(count):
            row, value = weights[indices[k]], values[k]
            a, b = a + value * row[at], b + value * row[at + 1]
            c, d = c + value * row[at + 2], d + value * row[at + 3]
        out[at], out[at + 1] = sf.total(a), sf.total(b)
        out[at + 2], out[at + 3] = sf.total(c), sf.total(d)


def read_tile(
    context: sf.Sparse, slots: Span, weights: sf.Array, columns: Span, out: sf.Array
) -> None:
    """Rows go four at a time, so that they are fetched from memory together."""
    (first, last), (left, right) = slots, columns
    for column in sf.lanes(left, right):
        out[column] = 0.0
    for k in range(first, last, 4):
        a, w = term(context, k, last, weights)
        b, x = term(context, k + 1, last, weights)
        c, y = term(context, k + 2, last, weights)
        d, z = term(context, k + 3, last, weights)
        if a != 0.0 or b != 0.0 or c != 0.0 or d != 0.0:
            for column in sf.lanes(left, right):
                out[column] += a * w[column] + b * x[column] + c * y[column] + d * z[column]


def term(context: sf.Sparse, k: int, last: int, weights: sf.Array) -> tuple[float, sf.Array]:
    """A slot's value and its row. One that is empty, or too late, gets a row that is in cache."""
    value = context.values[k] if k < last else 0.0
    return value, weights[context.indices[k] if value != 0.0 else 0]


def trimmed(values: sf.Array, count: int) -> int:
    """The count without the empty slots at the end, such as those of an empty memory."""
    while count > 0 and values[count - 1] == 0.0:
        count -= 1
    return count


def reach(values: sf.Array, first: int, last: int) -> float:
    """1 / |input|^2 over some slots: the step that moves a read-out by exactly one."""
    energy = 0.0
    for k in sf.lanes(first, last):
        energy += values[k] * values[k]
    return 1.0 / max(sf.total(energy), 1e-12)


def nudge(context: sf.Sparse, count: int, weights: sf.Array, change: sf.Array) -> None:
    """Move this input's read-out by exactly `change`: weights += input change / |input|^2."""
    if len(change) > NARROW:
        nudge_columns(context, count, weights, change, 0, len(change))
        return
    indices, values = context
    count = trimmed(values, count)
    scale = reach(values, 0, count)
    for at in range(0, len(change), 4):
        a, b, c, d = change[at], change[at + 1], change[at + 2], change[at + 3]
        for k in sf.lanes(count):
            row, share = weights[indices[k]], scale * values[k]
            if share != 0.0:
                w, x, y, z = row[at], row[at + 1], row[at + 2], row[at + 3]
                row[at], row[at + 1] = w + share * a, x + share * b
                row[at + 2], row[at + 3] = y + share * c, z + share * d


def nudge_columns(
    context: sf.Sparse,
    count: int,
    weights: sf.Array,
    change: sf.Array,
    first: int,
    last: int,
) -> None:
    """`nudge`, for the columns from `first` to `last` alone."""
    indices, values = context
    scale = reach(values, 0, count)
    if last - first <= NARROW:
        for slot in sf.lanes(count):
            add_row(weights[indices[slot]], scale * values[slot], change, first, last)
    else:
        for k in sf.teams(count):
            add_row(weights[indices[k]], scale * values[k], change, first, last)


def add_row(row: sf.Array, share: float, change: sf.Array, first: int, last: int) -> None:
    if share != 0.0:
        for column in sf.lanes(first, last):
            row[column] += share * change[column]
