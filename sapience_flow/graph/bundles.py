"""Bundles of edges, such as `archive.replay_* -> decider.replay_*`."""

from collections.abc import Collection

from ..errors import FlowError, suggest
from .document import Edge
from .text import Text, place_of


def is_bundle(edge: Edge) -> bool:
    return "*" in edge.target or "*" in (edge.source or "")


def covers(pattern: str, path: str) -> bool:
    """Whether a bundle's end stands for this port, among others."""
    if not (pattern.endswith("*") and path.startswith(pattern[:-1])):
        return False
    return not {".", "*"} & {*path[len(pattern) - 1 :]}


def check_form(bundle: Edge) -> None:
    ends = (bundle.source or "", bundle.target)
    if not all(end.endswith("*") and end.count("*") == 1 for end in ends):
        raise FlowError("Each end of a bundle has one `*`, last, as in `a.out_* -> b.in_*`.")


def unbundle(bundle: Edge, sources: Collection[str], targets: Collection[str]) -> list[Edge]:
    """The plain edges that a bundle stands for, given the ports at each of its ends."""
    assert bundle.source is not None
    endings = []
    for pattern, paths, side in (
        (bundle.source, sources, "output"),
        (bundle.target, targets, "input"),
    ):
        endings.append([path[len(pattern) - 1 :] for path in paths if covers(pattern, path)])
        if not endings[-1]:
            raise FlowError(f"No {side} matches '{pattern}'. {suggest(pattern, paths)}")
    given, wanted = endings
    if not (shared := [ending for ending in wanted if ending in given]):
        raise FlowError(
            f"No output and input match: the first `*` stands for {', '.join(given)}, "
            f"and the second for {', '.join(wanted)}. Rename them, or write plain edges."
        )
    return [
        Edge(_filled(bundle.source, ending), _filled(bundle.target, ending), bundle.options)
        for ending in shared
    ]


def _filled(pattern: str, ending: str) -> str:
    return Text.at(place_of(pattern), pattern[:-1] + ending)
