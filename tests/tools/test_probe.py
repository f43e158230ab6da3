"""The probe in a real browser. The run is on a thread, until the test is over."""

import io
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import gymnasium
import numpy as np
import psutil
import pytest
import viser
from matplotlib.image import imread
from playwright.sync_api import expect

import sapience_flow as sf
from sapience_flow.tools.probe import probing

from parts import MARKUP, SMALL, Corridor, Marked, marked

expect.set_options(timeout=30_000)


class OverError(Exception):
    pass


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def probed(graph, body, caplog, page):
    """The run's result so far."""
    over, results, requests = threading.Event(), [], []

    def progress(result):
        results[:] = [result]
        if over.is_set():
            raise OverError

    with ThreadPoolExecutor() as pool:
        run = pool.submit(sf.run, graph, body, ticks=10**9, probe=0, rate=200, progress=progress)
        try:
            eventually(lambda: results or (run.done() and run.result()))
            address = re.search(r"The probe is at (http://127\.0\.0\.1:\d+)", caplog.text)[1]
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            yield results[0]
        finally:
            over.set()
            page.close()
    assert isinstance(run.exception(), OverError)
    assert all(url.startswith((address, "data:", "blob:")) for url in requests), requests


def test_it_shows_the_agent_pauses_steps_and_outlives_its_browser(page, caplog):
    graph = sf.load_graph("sapience_plus", overrides=SMALL)
    with probed(graph, "sapience/Catch-v0", caplog, page) as result:
        for title in ("hierarchy", "filters of root", "as predicted", "each cell", "Curiosity"):
            expect(page.get_by_text(title).first).to_be_attached()
        page.get_by_label("Pause").check()
        page.get_by_text("Show", exact=True).click()
        page.keyboard.press("ControlOrMeta+A")
        page.keyboard.type("decider.value")
        page.get_by_role("option", name="decider.value").click()
        expect(page.locator(".u-title", has_text="decider.value")).to_be_visible()
        ticks = result.agent.flow.ticks
        expect(page.get_by_role("textbox", disabled=True)).to_have_value(f"{ticks:,}")
        page.get_by_role("button", name="Step").click()
        expect(page.get_by_role("textbox", disabled=True)).to_have_value(f"{ticks + 1:,}")
        assert result.agent.flow.ticks == ticks + 1
        page.close()
        eventually(lambda: result.agent.flow.ticks > ticks + 20)


class Solid(Corridor):
    def scene(self):
        box = {"shape": "box", "dimensions": (2, 2, 2), "color": (255, 0, 0)}
        return {MARKUP: box | {"position": (0, 0, 0.01 * self.steps)}}


class Flat(Corridor):
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def render(self):
        return np.full((40, 60, 3), (255, 0, 0), np.uint8) if self.render_mode else None


@pytest.mark.parametrize("body", [Solid, Flat])
def test_it_shows_the_body_and_names_stay_text(body, page, caplog):
    def is_red():
        middle = page.screenshot(clip={"x": 640, "y": 360, "width": 1, "height": 1})
        red, green, *_ = imread(io.BytesIO(middle))[0, 0]
        return red > 0.3 > green

    with probed(marked(), body(), caplog, page):
        expect(page.locator(".u-title", has_text=f"_it: {MARKUP}")).to_be_visible()
        expect(page.locator(".u-label", has_text=MARKUP)).to_be_visible()
        assert page.locator("#root b").count() == 0
        eventually(is_red)


def test_it_listens_on_loopback_alone_and_opens_no_tunnel(monkeypatch, capsys):
    tunnels = []
    monkeypatch.setattr(viser._viser, "ViserTunnel", lambda *where: tunnels.append(where))
    agent = sf.Agent.for_body(marked(), Corridor())
    with probing(agent.flow, 0, []) as probe:
        sockets = psutil.Process().net_connections()
        assert [s.laddr.ip for s in sockets if s.laddr.port == probe.server.get_port()] == [
            "127.0.0.1"
        ]
        probe.server.request_share_url()
    assert not tunnels
    assert capsys.readouterr().out == ""


def test_a_view_that_fails_does_not_stop_the_run(monkeypatch, caplog):
    class Broken(Marked):
        def views(self):
            yield sf.Picture("flat", self.y)

    monkeypatch.setattr(viser.ViserServer, "get_clients", lambda _: {0: None})
    assert sf.run(marked(Broken), Corridor(), ticks=9, probe=0).ticks == 9
    assert "_it.views: a picture has rows" in caplog.text


def test_it_changes_no_numbers(monkeypatch):
    monkeypatch.setattr(viser.ViserServer, "get_clients", lambda _: {0: None})
    graph = sf.load_graph("sapience_plus", overrides=SMALL)
    runs = [sf.run(graph, gymnasium.make("CartPole-v1"), ticks=400, probe=p) for p in (0, False)]
    assert np.array_equal(*(run.agent.flow["decider.weights"] for run in runs))
