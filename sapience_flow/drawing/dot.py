"""A diagram in Graphviz's language."""

from collections.abc import Iterator
from html import escape
from itertools import pairwise

from .diagram import Arrow, Box, Diagram, Group, Row

_FILLS = {"node": "#dbe7f6", "input": "#e2f1dc", "output": "#fbe9d2", "phase": "#e9e1f4"}
_INK, _FAINT, _DELAYED, _ASLEEP, _OUTPUTS = "#222933", "#66717f", "#c4511a", "#8662c2", "#f1f5fa"
_STYLE = f"""
  graph [fontname=Helvetica, bgcolor=white, nodesep=0.25, ranksep=0.4, pad=0.2, color="{_FAINT}"]
  node [fontname=Helvetica, fontsize=11, shape=plain]
  edge [fontname=Helvetica, fontsize=10, color="{_INK}", arrowsize=0.7]"""


def to_dot(diagram: Diagram) -> str:
    arrows = (_arrow(arrow, edges) for arrow, edges in diagram.arrows.items())
    lines = [*_group(diagram.root, "cluster"), *arrows, *_phases(diagram)]
    return "\n  ".join([f"digraph architecture {{{_STYLE}", *lines]) + "\n}\n"


def _group(group: Group, name: str) -> Iterator[str]:
    yield from map(_box, group.boxes)
    for number, (title, inner) in enumerate(group.groups.items()):
        yield f"subgraph {name}_{number} {{ label=<{_text(title)}>; style=rounded; labeljust=l"
        yield from _group(inner, f"{name}_{number}")
        yield "}"


def _box(box: Box) -> str:
    order = f"{_small(box.order)}  " if box.steps else ""
    rows = [_row(row) for row in (*box.inputs, *box.outputs)]
    heading = f"{order}<b>{_text(box.title)}</b><br/>{_small(box.subtitle)}"
    return f'{box.id} [label=<{_table(box.kind, heading, rows)}>, tooltip="{box.path}"]'


def _row(row: Row) -> str:
    name = f'<font color="{_ASLEEP if row.asleep else _INK}">{_text(row.name)}</font>'
    if not row.sources:
        return f'<td align="right" bgcolor="{_OUTPUTS}">{name} {_small(row.type)} →</td>'
    sources = "<br/>  + ".join(map(_small, row.sources))
    return f'<td align="left" balign="left">{name} ← {sources}</td>'


def _arrow(arrow: Arrow, edges: list[str]) -> str:
    source, target = arrow.source, arrow.target
    style = ['tooltip="' + "\\n".join(edges) + '"']
    if arrow.delay:
        style += ["style=dashed", f'color="{_DELAYED}"']
        style += [f'xlabel="{arrow.lateness}"'] * bool(arrow.lateness)
    elif arrow.asleep:
        style.append(f'color="{_ASLEEP}"')
    if source.steps and target.steps and target.steps[0] < source.steps[0]:
        # It is laid out backwards, so that nodes still follow the order of a tick.
        return f"{target.id} -> {source.id} [{', '.join(style)}, dir=back]"
    return f"{source.id} -> {target.id} [{', '.join(style)}]"


def _phases(diagram: Diagram) -> Iterator[str]:
    if not (phases := diagram.plan.phases):
        return
    yield 'subgraph cluster_phases { label="Phases, after each tick"; style=rounded; labeljust=l'
    for number, phase in enumerate(phases):
        heading = f"<b>{_text(phase.name)}</b><br/>{_small(f'while {phase.condition.path}')}"
        steps = (f"{_small(n)} {_text(step)}" for n, step in enumerate(phase.steps, 1))
        rows = [f'<td align="left">{step}</td>' for step in steps]
        yield f"phase{number} [label=<{_table('phase', heading, rows)}>]"
    for number, (before, phase) in enumerate(pairwise(phases)):
        style = f'color="{_ASLEEP}"' if phase.after is before else "style=invis"
        yield f"phase{number} -> phase{number + 1} [{style}]"
    yield "}"


def _table(kind: str, heading: str, rows: list[str]) -> str:
    cells = [f'<td bgcolor="{_FILLS[kind]}" cellpadding="5">{heading}</td>', *rows]
    style = f'border="1" cellborder="0" cellspacing="0" color="{_FAINT}" bgcolor="white"'
    return f"<table {style}>{''.join(f'<tr>{cell}</tr>' for cell in cells)}</table>"


def _small(text: object) -> str:
    return f'<font point-size="10" color="{_FAINT}">{_text(text)}</font>'


def _text(text: object) -> str:
    """Graphviz reads both markup and backslashes in a label."""
    return escape(str(text)).replace("\\", "\\\\")
