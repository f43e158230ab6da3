"""One self-contained page about a run, made from the data in its folder."""

import base64
import io
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
lazy import jinja2
lazy from matplotlib.figure import Figure
lazy from matplotlib.image import imsave

from .. import extras
from ..agents.result import WINDOW
from ..authoring.views import Picture, View
from ..drawing.formats import render
from ..errors import FlowError, blaming
from ..storage.atomic import as_path, replacing
from .charts import as_rgb, binned, chart, colours, encoded, legend
from .journal import DIAGRAM, GRAPH, MOVING, TIMES, Facts, read_facts, read_views
from .recorder import SUBFOLDER, Recording, recordings

PAGE = "report.html"
_MOST_LINES, _MOST_ROWS, _MOST_NODES = 8, 256, 11


class Image(NamedTuple):
    caption: str
    kind: str
    content: bytes

    @property
    def address(self) -> str:
        """As an image, even an SVG can neither run a script nor fetch anything."""
        return f"data:image/{self.kind};base64,{base64.b64encode(self.content).decode()}"


def report(folder: str | os.PathLike[str]) -> Path:
    """Write `report.html` in a run's folder, and return its path. The run may still be going."""
    path = as_path(folder)
    facts = read_facts(path)
    tracks = recordings(path) if (path / SUBFOLDER).exists() else {}
    tracks = {name: track for name, track in tracks.items() if len(track.values)}
    times, moving = tracks.pop(TIMES, None), tracks.pop(MOVING, None)
    with blaming(f"The run in {folder} cannot be shown"):
        charts = {name: _recorded(name, track, facts, moving) for name, track in tracks.items()}
        standard = [charts.pop(name) for name in facts.charts if name in charts]
        sections = {
            "Learning": [*_returns(facts), *standard],
            "Time": [*_times(times)] if times else [],
            "Inside the agent, when last saved": [*map(_view, read_views(path))],
            "Recordings": [*charts.values()],
        }
        drawable = (path / DIAGRAM).exists() and not extras.missing("pygraphviz")
        diagram = render((path / DIAGRAM).read_text("utf-8"), "svg") if drawable else None
        source = (path / GRAPH).read_text("utf-8")
    template = Path(__file__).with_suffix(".html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        name=path.resolve().name,
        facts=facts,
        summary=_summary(facts),
        sections=sections,
        diagram=diagram and Image("The graph", "svg+xml", diagram),
        advice=extras.missing("pygraphviz"),
        source=source,
    )
    with replacing(path / PAGE) as file:
        file.write(page.encode(errors="backslashreplace"))
    return path / PAGE


def conclude(folder: str | os.PathLike[str]) -> None:
    """The report at a run's end. The run has succeeded, whatever becomes of this."""
    try:
        report(folder)
    except FlowError as error:
        logging.getLogger("sapience_flow").warning("There is no report. %s", error)


def _summary(facts: Facts) -> dict[str, object]:
    recent = [fmean(own.returns[-WINDOW:]) for own in facts.episodes if own.returns]
    summary = {
        "Body": facts.body,
        "Ticks": f"{facts.ticks:,}",
        "Episodes": recent and f"{sum(len(own.returns) for own in facts.episodes):,}",
        f"Return, last {WINDOW}": recent and f"{fmean(recent):,.4g}",
        "Seconds": facts.seconds and f"{facts.seconds:,.1f}",
        "Agents": facts.agents,
        "Seed": str(facts.seed),
        "Device": facts.device,
    }
    return {title: value for title, value in summary.items() if value}


def _returns(facts: Facts) -> Iterator[Image]:
    if not (agents := {k: own for k, own in enumerate(facts.episodes) if own.returns}):
        return
    with chart() as (figure, axes):
        lines = {}
        for k, own in agents.items():
            sums, counts = np.cumsum([0, *own.returns]), np.arange(1, len(own.returns) + 1)
            means = (sums[counts] - sums[np.maximum(counts - WINDOW, 0)]) / counts.clip(max=WINDOW)
            if len(agents) == 1:
                axes.plot(*binned(own.ends, np.array(own.returns)), ".", color="0.7", ms=3)
            label = "\n".join([f"agent {k}", *(f"{n}={v[k]}" for n, v in facts.vary.items())])
            (lines[label],) = axes.plot(*binned(own.ends, means), "-" if len(means) > 1 else "o")
        if 1 < len(lines) <= _MOST_LINES:
            legend(axes, lines)
        axes.set(xlabel="Step", ylabel="Return")
    whose = "Each agent's return" if len(agents) > 1 else "Return"
    yield _drawn(f"{whose}, as the mean of the last {WINDOW} episodes", figure)


def _recorded(name: str, track: Recording, facts: Facts, moving: Recording | None) -> Image:
    """The ticks on which some agents of a population waited are left out."""
    entries = track.values.reshape(len(track.values), facts.agents or 1, -1)
    stride = -(-entries.shape[2] // _MOST_ROWS)
    times: Any = track.ticks
    values = entries[:, :, ::stride]
    if moving and (waits := moving.ticks.start + np.flatnonzero(~moving.values.all(axis=1))).size:
        kept = ~np.isin(times, waits)
        times, values = (np.array(times)[kept], values[kept]) if kept.any() else (times, values)
    ticks, means = binned(times, values, 60 if name in facts.charts else 300)
    rows = means.mean(axis=1).T
    with chart() as (figure, axes):
        if len(rows) > _MOST_LINES:
            extent = (track.ticks[0], track.ticks[-1] + 1, entries.shape[2] - 0.5, -0.5)
            figure.colorbar(axes.imshow(rows, aspect="auto", extent=extent, interpolation="none"))
            axes.set_ylabel("Entry")
        else:
            broken = len(ticks) == 1 or np.isnan(rows).any()
            lines = axes.plot(ticks, rows.T, ".-" if broken else "-")
            if len(lines) > 1:
                legend(axes, {f"[{entry}]": line for entry, line in enumerate(lines)})
        axes.set_xlabel("Tick")
    title = f"{facts.charts[name]} ({name})" if name in facts.charts else name
    return _drawn(title + (", over all agents" if facts.agents else ""), figure)


def _times(track: Recording) -> Iterator[Image]:
    """As in the thesis's figure 25."""
    ticks, costs = binned(track.ticks, track.values, 60)
    ranked = np.argsort(-costs.mean(axis=0))
    layers = {track.columns[n]: costs[:, n] for n in ranked[:_MOST_NODES]}
    if len(ranked) > _MOST_NODES:
        layers["(the others)"] = costs[:, ranked[_MOST_NODES:]].sum(axis=1)
    shades = colours(len(layers))
    with chart() as (figure, axes):
        areas = axes.stackplot(ticks, *layers.values(), colors=shades)
        legend(axes, dict(zip(reversed(layers), reversed(areas), strict=True)))
        axes.set(xlabel="Tick", ylabel="µs a tick")
    if len(ticks) > 1:
        yield _drawn("Time in each node", figure)
    with chart() as (figure, axes):
        means = [layer.mean() for layer in layers.values()]
        axes.bar_label(axes.barh([*layers], means, color=shades), fmt="%.1f", padding=3)
        axes.set(xlabel="µs a tick", ylim=(len(layers) - 0.4, -0.6))
    yield _drawn("Mean over the run", figure)


def _view(view: View) -> Image:
    if isinstance(view, Picture):
        imsave(file := io.BytesIO(), as_rgb(view.pixels), format="png")
        return Image(view.title, "png", file.getvalue())
    with chart() as (figure, axes):
        lines = {
            name: (axes.plot(y, ".-") if view.x is None else axes.plot(view.x, y, "."))[0]
            for name, y in view.series.items()
        }
        if view.x is None:
            axes.locator_params(axis="x", integer=True)
        if len(lines) > 1:
            legend(axes, lines)
    return _drawn(view.title, figure)


def _drawn(caption: str, figure: Figure) -> Image:
    return Image(caption, "svg+xml", encoded(figure, "svg"))
