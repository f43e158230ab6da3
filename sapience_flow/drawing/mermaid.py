"""A diagram as a Mermaid flowchart."""

import re
from collections.abc import Iterator

from .diagram import Arrow, Diagram, Group


def to_mermaid(diagram: Diagram) -> str:
    lines = [*_group(diagram.root, "group"), *map(_arrow, diagram.arrows)]
    phases = diagram.plan.phases
    for number, phase in enumerate(phases):
        steps = _label(*(f"{n}  {step}" for n, step in enumerate(phase.steps, 1)))
        title = _label(f"{phase.name}, while {phase.condition.path}")
        lines += [f"subgraph phase{number}[{title}]", f"steps{number}[{steps}]", "end"]
        if phase.after:
            lines.append(f"phase{phases.index(phase.after)} --> phase{number}")
    return "\n  ".join(["flowchart TB", *lines]) + "\n"


def _group(group: Group, name: str) -> Iterator[str]:
    for box in group.boxes:
        inputs = (f"{row.name} ← {' + '.join(row.sources)}" for row in box.inputs)
        outputs = (f"{row.name} {row.type} →" for row in box.outputs)
        label = _label(f"{box.order}  {box.title}".strip(), box.subtitle, *inputs, *outputs)
        yield f"{box.id}[{label}]" if box.kind == "node" else f"{box.id}([{label}])"
    for number, (title, inner) in enumerate(group.groups.items()):
        yield f"subgraph {name}_{number}[{_label(title)}]"
        yield from _group(inner, f"{name}_{number}")
        yield "end"


def _arrow(arrow: Arrow) -> str:
    label = f"|{arrow.lateness}|" if arrow.lateness else ""
    return f"{arrow.source.id} {'-.->' if arrow.delay else '-->'}{label} {arrow.target.id}"


def _label(*lines: str) -> str:
    """Mermaid reads both HTML and Markdown, so all but the plainest characters go by number."""
    risky = re.compile(r"[^\w ,.\[\]←→-]|(?<![^\W_])_|_(?![^\W_])")
    return '"' + "<br>".join(risky.sub(lambda c: f"#{ord(c[0])};", t) for t in lines if t) + '"'
