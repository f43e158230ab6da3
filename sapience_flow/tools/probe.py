"""The probe of the thesis's section 9.2: a live page about a running flow, served by viser.

The page's controls only set flags. All that touches the flow or the body happens between ticks.
"""

import io
import logging
import math
from collections import deque
from collections.abc import Callable, Iterator, Sized
from contextlib import contextmanager, nullcontext, redirect_stdout
from time import perf_counter, sleep
from typing import Any

import numpy as np
lazy import viser

from .. import extras
from ..authoring.types import Array
from ..authoring.views import Picture, Plot, View
from ..errors import FlowError
from ..running.flow import Flow
from .panel import WIDTH, Panel
from .stage import Stage
from .tracks import Track, charted

PORT = 8080
_SHARE, _PACED_SHARE = 0.01, 0.1
"""Of the time, for refreshing the page. Sending and drawing it cost several times as much again."""
_FASTEST, _POLL = 0.08, 0.02
_HISTORY, _MOST_LINES, _MOST_ENTRIES = 500, 8, 1 << 18
_NOTHING = "(choose one)"

log = logging.getLogger("sapience_flow")


@contextmanager
def probing(
    flow: Flow, port: bool | int, interrupts: Sized, body: Any = None, *, paced: bool = False
) -> Iterator[Probe]:
    """Serve the page on this machine alone, at the first free port from the one given."""
    if not isinstance(port, int) or not 0 <= port < 2**16:
        raise FlowError(f"probe is True or the number of a port, not {port!r}.")
    extras.require("viser")
    with redirect_stdout(io.StringIO()):  # It would print a banner among a program's results.
        server: Any = viser.ViserServer("127.0.0.1", PORT if port is True else port, verbose=False)
    server.request_share_url = lambda: None  # Any page could ask for a tunnel to outside.
    try:
        probe = Probe(server, flow, interrupts, body, _PACED_SHARE if paced else _SHARE)
        log.warning("The probe is at http://127.0.0.1:%d", server.get_port())
        with flow._watched(probe.after_tick):
            yield probe
    finally:
        with redirect_stdout(io.StringIO()):
            server.stop()


class Probe:
    def __init__(self, server: Any, flow: Flow, interrupts: Sized, body: Any, share: float) -> None:
        self.server, self.flow, self.interrupts, self.share = server, flow, interrupts, share
        self.watched, self.due, self.cost, self.steps = False, 0.0, 0.0, 0
        gui, plan = server.gui, flow.graph.plan
        gui.configure_theme(show_logo=False, show_share_button=False)
        gui.set_panel_label("Sapience Flow")
        window = gui.add_panel()
        self.inside = Panel(gui, window.add_tab("Inside"), lines=False)
        self.plots = Panel(gui, nullcontext(), lines=True)
        window.dock_left()
        gui.main_panel.dock_right()
        for panel in (window, gui.main_panel):
            panel.set_width(WIDTH)
        self.stage = Stage(server, body)

        self.status = gui.add_text("Tick", "", disabled=True)
        self.paused = gui.add_checkbox("Pause", False)
        gui.add_button("Step").on_click(self._step)
        paths = (path for path, port in plan.ports.items() if math.prod(port.type.shape))
        self.chosen = gui.add_dropdown("Show", [_NOTHING, *sorted(paths)])
        self.titles, self.viewable = charted(plan), True
        self.histories: dict[str, History] = {}
        self.noting: list[tuple[Callable[[bytes], None], Callable[[], bytes]]] = []

    def after_tick(self) -> None:
        for note, read in self.noting:
            note(read())
        if perf_counter() >= self.due:
            self._refresh()
            if self.watched and self.paused.value:
                self._wait()
                self.due = 0.0

    def _step(self, _: object) -> None:
        self.steps += self.paused.value
        self.paused.value = True

    def _wait(self) -> None:
        """A pause ends with the last browser, so that a closed one never stalls the run."""
        showing = self.chosen.value
        while self.paused.value and not self.steps and not self.interrupts:
            sleep(_POLL)
            if not self.server.get_clients():
                self.paused.value = False
            elif showing != (showing := self.chosen.value):
                self._refresh()
        self.steps = max(self.steps - 1, 0) if self.paused.value else 0

    def _refresh(self) -> None:
        started, self.watched = perf_counter(), bool(self.server.get_clients())
        paths = [p for p in (self.chosen.value, *self.titles) if self.watched and p != _NOTHING]
        self.histories = {p: self.histories.get(p) or History(self.flow, p) for p in paths}
        self.noting = [(h.rows.append, h.read) for h in self.histories.values() if h.rows]
        if self.watched:
            self.status.value = f"{self.flow.ticks:,}"
            plots = (h.view(self.titles.get(path, path)) for path, h in self.histories.items())
            self.plots.show(plots)
            self._look_inside()
            self.stage.refresh()
        # One slow refresh, such as the first with its imports, does not put the next one off.
        ended = perf_counter()
        usual, self.cost = min(self.cost, ended - started), ended - started
        self.due = ended + max(usual / self.share, _FASTEST)

    def _look_inside(self) -> None:
        try:
            self.inside.show(self.flow.views() if self.viewable else ())
        except FlowError as error:
            self.viewable = False
            log.warning("The probe goes on without views. %s", error)


class History:
    """The first agent's recent values of a small port. A large one is shown as it is now."""

    def __init__(self, flow: Flow, path: str) -> None:
        self.flow, self.path, self.type = flow, path, flow.graph.plan.port(path).type
        self.size = math.prod(self.type.shape)
        self.rows: deque[bytes] = deque(maxlen=_HISTORY)
        self.read = Track(path).reader(flow)
        if self.size <= _MOST_LINES:
            self.rows.append(self.read())

    def view(self, title: str) -> View:
        if self.size > _MOST_LINES:
            return _whole(title, self.flow[self.path][0 if self.flow.agents else ...])
        rows = np.frombuffer(b"".join(self.rows), self.type.dtype).reshape(len(self.rows), -1)
        ticks = np.arange(-len(rows), 0) + self.flow.ticks
        return Plot(title, {f"[{n}]": rows[:, n] for n in range(self.size)}, ticks)


def _whole(title: str, value: Array) -> View:
    value = value.squeeze().astype(np.float32)
    if value.ndim == 1:
        stride = -(-len(value) // (4 * _HISTORY))
        return Plot(f"{title}, by entry", {"now": value[::stride]}, np.arange(len(value))[::stride])
    rows = value.reshape(-1, value.shape[-1])
    down, across = (-(-length // math.isqrt(_MOST_ENTRIES)) for length in rows.shape)
    return Picture(title, rows[::down, ::across])
