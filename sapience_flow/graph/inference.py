"""Infer every size along the wires, in both directions, and check that the two ends agree."""

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass, replace

import networkx as nx

from ..authoring.members import Input
from ..authoring.sizes import Sizes, UnknownSizeError
from ..authoring.types import Axis, PortType, Segment, Size, measure, symbols
from ..authoring.values import conform
from ..errors import FlowError, describe
from .plan import Plan, Port, Wire
from .text import Problems


@dataclass(eq=False)
class _Link:
    """One axis of a target, which must equal that axis of its wires' sources laid end to end."""

    wires: list[Wire]
    axis: int
    settled: bool = False


def infer_sizes(plan: Plan, shapes: list[tuple[Port, tuple[int, ...]]], problems: Problems) -> None:
    """Give each port its concrete type, as far as it can be known. `shapes` come from outside."""
    solver = _Solver(problems)
    for port, shape in shapes:
        solver.pin(port, shape)
    links = [link for port in plan.ports.values() for link in _links(port, problems)]
    _empty_unused_sizes(plan, links)
    solver.solve(links)
    for port in plan.ports.values():
        port.type = solver.best_type(port)
        if port.is_sized and any(int(axis) < 0 for axis in port.type.axes):
            problems.add(port.written, port.path, f"{port.type} has a negative size.")
    for link in solver.conflicts:
        _report_mismatch(link.wires, "Resize one of them", problems)
    for wire in plan.wires:
        _check_initial(wire, problems)


def check_sized(plan: Plan, problems: Problems) -> None:
    """Report each size that nothing determines."""
    unsized = [port for port in plan.inputs.values() if not port.is_sized]
    for port in unsized:
        message = f"{port.type} is left open. Give its shape with graph.sized(inputs=...)."
        problems.add(port.written, port.path, message)
    seen = set()
    for port in [] if unsized else plan.ports.values():
        names = (name for axis in port.type.axes for name in symbols(axis))
        for name in filter(port.sizes.is_free, names):
            if name not in port.sizes.known and (id(port.sizes), name) not in seen:
                seen.add((id(port.sizes), name))
                message = (
                    f"Nothing gives the size '{name}' of {port.type}. Wire it to a sized port."
                )
                problems.add(port.written, port.path, message)


def _empty_unused_sizes(plan: Plan, links: list[_Link]) -> None:
    """A size that only unwired inputs could have given is zero, as are those tied to it alone."""

    def names(port: Port, axes: Iterable[Axis]) -> list[tuple[int, str]]:
        return [(id(port.sizes), name) for axis in axes for name in symbols(axis)]

    ties: nx.utils.UnionFind[tuple[int, str]] = nx.utils.UnionFind()
    given = [
        n for p in (*plan.inputs.values(), *plan.outputs.values()) for n in names(p, p.type.axes)
    ]
    for link in links:
        target = link.wires[0].target
        ends = [
            (
                port,
                port.type.axes[link.axis :][:1]
                if port.type.rank == target.type.rank
                else port.type.axes,
            )
            for port in (target, *(wire.source for wire in link.wires))
        ]
        named = [name for end in ends for name in names(*end)]
        if len(ends) == len(named) == 2 and all(
            _is_unknown(p, a) for p, axes in ends for a in axes
        ):
            ties.union(*named)
        else:
            given += named
    ports = plan.ports.values()
    unwired = (p for p in ports if isinstance(p.member, Input) and p.node and not p.wires)
    empty = {ties[name] for port in unwired for name in names(port, port.type.axes)}
    empty -= {ties[name] for name in given}
    for port in ports if empty else ():
        for owner, name in names(port, port.type.axes):
            if ties[owner, name] in empty and _is_unknown(port, name):
                port.sizes.known[name] = Size.of([])


def _is_unknown(port: Port, axis: Axis) -> bool:
    """Whether an axis is a bare name that an edge may still give a value."""
    bare = isinstance(axis, str) and axis in port.sizes and axis not in port.sizes.known
    return bare and port.sizes.is_free(str(axis))


def _links(target: Port, problems: Problems) -> list[_Link]:
    if not target.wires:
        return []
    assert isinstance(target.member, Input)
    wanted, joins, sound = target.type, target.member.join, True
    flattens = joins and len(wanted.axes) == 1
    for wire in target.wires:
        given = wire.source.type
        if given.dtype != wanted.dtype:
            mend = "Declare both with one dtype"
        elif given.sparse != wanted.sparse:
            mend = "Put a Densify node between them" if given.sparse else "Make the source sparse"
        elif given.rank != wanted.rank and not flattens:
            mend = "Give both the same number of axes"
        else:
            continue
        _report_mismatch([wire], mend, problems)
        sound = False
    first_joined = wanted.rank - 1 if joins else len(wanted.axes)
    return [
        _Link(wires, axis)
        for axis in range(len(wanted.axes) if sound else 0)
        for wires in ([target.wires] if axis >= first_joined else [[w] for w in target.wires])
    ]


def _report_mismatch(wires: list[Wire], mend: str, problems: Problems) -> None:
    target = wires[0].target
    sources = " and ".join(f"{wire.source.path} is {wire.source.type}" for wire in wires)
    message = f"It takes {target.type}, but {sources}. {mend}."
    problems.add(wires[0].written, target.path, message)


def _check_initial(wire: Wire, problems: Problems) -> None:
    try:
        if wire.initial and wire.source.type.sparse:
            raise FlowError("a sparse edge can only start at zero.")
        conform(wire.initial or 0, wire.source.type.dtype, ())
    except FlowError as error:
        problems.add(wire.written, str(wire), f"`initial`: {error}")


class _Solver:
    """Sizes flow with the data where they can, and against it where nothing else is left."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.ready: deque[_Link] = deque()
        self.backward: deque[_Link] = deque()
        self.waiting: defaultdict[tuple[int, str], list[_Link]] = defaultdict(list)
        self.conflicts: list[_Link] = []
        self.pinned: list[tuple[Port, PortType, tuple[int, ...]]] = []

    def pin(self, port: Port, shape: tuple[int, ...]) -> None:
        """Hold a graph's input or output to a shape from outside."""
        declared = port.type
        if len(shape) == declared.rank:
            for axis, size in zip(declared.axes, shape, strict=False):
                if _is_unknown(port, axis):
                    self.bind(port.sizes, str(axis), size)
            port.type = declared.with_axes([*shape, *declared.axes[declared.rank :]])
        self.pinned.append((port, declared, shape))

    def solve(self, links: list[_Link]) -> None:
        self.ready.extend(links)
        while self.ready or self.backward:
            backward = not self.ready
            link = (self.backward if backward else self.ready).popleft()
            if not link.settled:
                self.attempt(link, backward)
        for port, declared, shape in self.pinned:
            found = self.best_type(replace(port, type=declared))
            axes = zip(found.axes, shape, strict=False)
            if found.rank != len(shape) or any(isinstance(a, int) and a != n for a, n in axes):
                wanted = found.with_axes([*shape, *found.axes[found.rank :]])
                message = f"It is {found}, but {wanted} is asked of it. Resize it to match."
                self.problems.add(port.written, port.path, message)

    def attempt(self, link: _Link, backward: bool) -> None:
        target, sources = link.wires[0].target, [wire.source for wire in link.wires]
        axis = target.type.axes[link.axis]
        wanted = self.size(target, axis, link)
        parts = [self.part(source, link) for source in sources]
        known = [part for part in parts if part is not None]
        if len(known) == len(parts):
            given = _joined(sources, known)
            if wanted is not None:
                link.settled = True
                self.conflicts += [link] if wanted != given else []
            elif _is_unknown(target, axis):
                self.bind(target.sizes, str(axis), given)
        elif wanted is not None and len(parts) == 1 and sources[0].type.rank == target.type.rank:
            source_axis = sources[0].type.axes[link.axis]
            if not _is_unknown(sources[0], source_axis):
                return
            if backward:
                self.bind(sources[0].sizes, str(source_axis), wanted)
            else:
                self.backward.append(link)

    def part(self, source: Port, link: _Link) -> int | None:
        """What a source adds to a link's axis. One that is flattened is a segment of its shape."""
        if source.type.rank == link.wires[0].target.type.rank:
            return self.size(source, source.type.axes[link.axis], link)
        sizes = [self.size(source, axis, link) for axis in source.type.axes]
        shape = tuple(int(size) for size in sizes if size is not None and size >= 0)
        if len(shape) < len(sizes):
            return None
        return Size.of([Segment(source.path, shape)]) if shape else 1

    def size(self, port: Port, axis: Axis, link: _Link | None = None) -> int | None:
        """An axis's length. If it is not known yet, `link` is tried again when it may be."""
        try:
            return measure(axis, port.sizes)
        except UnknownSizeError as unknown:
            if link:
                self.waiting[id(unknown.sizes), unknown.name].append(link)
        except Exception as error:
            port.sizes.sound = False
            self.problems.add(
                port.written, port.node.path if port.node else port.path, describe(error)
            )
        return None

    def bind(self, sizes: Sizes, name: str, size: int) -> None:
        sizes.known[name] = Size.wrap(size)
        self.ready.extend(dict.fromkeys(self.waiting.pop((id(sizes), name), ())))

    def best_type(self, port: Port) -> PortType:
        sizes = ((axis, self.size(port, axis)) for axis in port.type.axes)
        return port.type.with_axes(axis if size is None else size for axis, size in sizes)


def _joined(sources: list[Port], sizes: list[int]) -> int:
    """Several axes end to end. A segment with no name of its own takes its source's."""
    if len(sizes) == 1:
        return sizes[0]
    segments: list[Segment] = []
    for source, size in zip(sources, sizes, strict=True):
        segments += [replace(s, name=s.name or source.path) for s in Size.wrap(size).segments]
    return Size.of(segments)
