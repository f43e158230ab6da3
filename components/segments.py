"""Finding one's way along an axis by its named segments: belief nodes, or groups of options."""

from collections.abc import Iterable

import numpy as np

import sapience_flow as sf

from .vectors import next_active

NONE = -1


def starts(size: sf.Size) -> sf.Array:
    """Where each segment starts, and lastly where they all end."""
    return np.cumsum([0, *(segment.size for segment in size.segments)])


def owners(size: sf.Size) -> sf.Array:
    """For each position, which segment it lies in."""
    return np.repeat(np.arange(len(size.segments)), np.diff(starts(size)))


def positions(given: sf.Size, own: sf.Size) -> sf.Array:
    """For each given position, the same place in the own segment of that name, or NONE.

    An axis that has no segments of its own but the right length is taken as it is.
    """
    named = {(segment.name, segment.size): span for segment, span in own.spans()}
    found = np.full(given, NONE)
    for segment, span in given.spans():
        whole = range(own) if segment.size == own and len(given.segments) == 1 else NONE
        found[span] = named.get((segment.name, segment.size), whole)
    if given and own and found.max() == NONE:
        raise sf.FlowError(f"It needs {_listed(own.segments)}, but gets {_listed(given.segments)}.")
    return found


def take(choice: sf.Sparse, option_of: sf.Array, group_of: sf.Array, picked: sf.Sparse) -> None:
    """Put what a choice picks in the slot of each own group. A later entry overrules an earlier."""
    options, values = picked
    k = next_active(choice.values, 0)
    while k < len(choice.values):
        option = option_of[choice.indices[k]]
        if option != NONE:
            options[group_of[option]], values[group_of[option]] = option, choice.values[k]
        k = next_active(choice.values, k + 1)


def up_to_root(kept: sf.Size) -> int:
    """The slots of a belief that come before its side nodes, which follow the root."""
    return min((span.stop for node, span in kept.spans() if node.name == "root"), default=kept)


def is_image(segment: sf.Segment) -> bool:
    """Height and width of at least six, and perhaps up to four channels, last or first."""
    *rest, height, width = (0, 0, *sorted(segment.shape))
    ends = len(segment.shape) == 2 or (len(segment.shape) == 3 and segment.shape[1] > 4)
    return ends and min(height, width) >= 6 and rest[-1] <= 4


def _listed(segments: Iterable[sf.Segment]) -> str:
    return f"{', '.join(f'{segment.name!r} ({segment.size})' for segment in segments):.200}"
