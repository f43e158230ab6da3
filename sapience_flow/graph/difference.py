"""What a variant changes. It compares checked graphs, so how each was written does not matter."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

from .graph import GraphSource, as_graph, written
from .plan import Node, Plan, Step, Wire

_KINDS = ("adds", "removes", "replaces", "retunes", "rewires", "reorders")


class Change(NamedTuple):
    kind: str
    subject: str
    before: str | None
    after: str | None

    def __str__(self) -> str:
        if self.kind in ("adds", "removes"):
            return f"{self.subject}: {self.before or self.after}"
        if self.kind == "reorders" and not (self.before and self.after):
            verb = "adds" if self.after else "drops"
            return f"{self.subject}: {verb} {self.before or self.after}"
        return f"{self.subject}: {self.before or 'nothing'} => {self.after or 'nothing'}"


@dataclass
class Difference:
    """It is false if the graphs are the same."""

    changes: list[Change]

    def __bool__(self) -> bool:
        return bool(self.changes)

    def __repr__(self) -> str:
        sections = (
            "\n  ".join([kind.capitalize(), *map(str, changes)])
            for kind, changes in groupby(self.changes, lambda change: change.kind)
        )
        return "\n\n".join(sections) or "The graphs are the same."


def diff(before: GraphSource, after: GraphSource) -> Difference:
    """What the second graph adds, removes, replaces, retunes, rewires and reorders."""
    old, new = (as_graph(graph).plan for graph in (before, after))
    changes = [*_changed("replaces", _parts(old), _parts(new), whole=True)]
    for path in (path for path in new.nodes if path in old.nodes):
        changes += _retuned(old.nodes[path], new.nodes[path])
    gone = old.nodes.keys() - new.nodes.keys()
    changes += _changed("rewires", _wiring(old, gone), _wiring(new, set()))
    orders = _orders(old), _orders(new)
    for name in (name for name in orders[1] if name in orders[0]):
        changes += _reordered(name, orders[0][name], orders[1][name], old, new)
    return Difference(sorted(changes, key=lambda change: _KINDS.index(change.kind)))


def _changed(
    kind: str, old: Mapping[str, str], new: Mapping[str, str], *, whole: bool = False
) -> Iterator[Change]:
    """With `whole`, a name that only one side has is added or removed."""
    for name in {**old, **new}:
        if (before := old.get(name)) != (after := new.get(name)):
            verb = kind if not whole or (before and after) else "adds" if after else "removes"
            yield Change(verb, name, before, after)


def _parts(plan: Plan) -> dict[str, str]:
    parts = {f"input {name}": str(port.member.type) for name, port in plan.inputs.items()}
    parts |= {f"node {path}": _kind(node) for path, node in plan.nodes.items()}
    for phase in plan.phases:
        terms = [f"while {phase.condition.path}", f"passes {phase.passes}"]
        terms += [f"after {phase.after.name}"] if phase.after else []
        parts[f"phase {phase.name}"] = ", ".join(terms + ["learns"] * phase.learns)
    return parts | {f"output {name}": port.path for name, port in plan.outputs.items()}


def _kind(node: Node) -> str:
    return type(node.component).__qualname__.rpartition("<locals>.")[2]


def _retuned(old: Node, new: Node) -> Iterator[Change]:
    """A node of another type is compared on the parameters that both have."""
    before, after = (written(node.component) | {"every": node.every} for node in (old, new))
    for name in (name for name in after if name in before and before[name] != after[name]):
        values = (json.dumps(side[name], ensure_ascii=False) for side in (before, after))
        yield Change("retunes", f"{new.path}.{name}", *values)


def _wiring(plan: Plan, left_out: set[str]) -> dict[str, str]:
    return {
        path: " + ".join(map(_source, port.wires))
        for path, port in plan.ports.items()
        if port.wires and not (port.node and port.node.path in left_out)
    }


def _source(wire: Wire) -> str:
    initial = "" if wire.initial is None else f", initial {wire.initial}"
    return wire.source.path + (f" (delay {wire.delay}{initial})" if wire.delay else "")


def _orders(plan: Plan) -> dict[str, list[Step]]:
    return {"each tick": plan.wake} | {f"phase {p.name}": p.steps for p in plan.phases}


def _reordered(
    name: str, old: list[Step], new: list[Step], was: Plan, now: Plan
) -> Iterator[Change]:
    """Steps that come and go with their nodes are not news."""
    before = [str(step) for step in old if step.node.path in now.nodes]
    after = [str(step) for step in new if step.node.path in was.nodes]
    for edit, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if edit != "equal":
            place = f"after {after[c - 1]}" if c else "first"
            steps = (", ".join(run) or None for run in (before[a:b], after[c:d]))
            yield Change("reorders", f"{name}, {place}", *steps)
