import base64
import json
from pathlib import Path
from typing import ClassVar
from xml.etree import ElementTree

import numpy as np
import pytest

import sapience_flow as sf
from sapience_flow import extras
from sapience_flow.tools.charts import as_rgb
from sapience_flow.tools.journal import read_views

from parts import MARKUP, SMALL, Corridor, Marked, marked


def open_report(page, folder):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((folder / "report.html").as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 50)")
    return page.locator("figcaption").all_inner_texts()


def test_a_run_ends_with_a_whole_page_that_needs_nothing_else(page, tmp_path):
    graph = sf.load_graph("sapience_plus", overrides=SMALL)
    tracks = ["beliefs.belief@5", "action"]
    sf.run(graph, "sapience/Catch-v0", ticks=600, seed=7, out=tmp_path, record=tracks)
    captions = "\n".join(open_report(page, tmp_path))
    for part in ("Return", "External reward", "Curiosity reward", "Model improvement", "action"):
        assert part in captions
    for part in ("Time in each node", "filters of root", "as seen and as predicted", "each cell"):
        assert part in captions
    assert page.get_by_alt_text("The graph").is_visible()
    (last_seen,) = (view for view in read_views(tmp_path) if "as seen" in view.title)
    assert last_seen.pixels[:, :16].std() > 0.05  # The run has ended with an episode.
    facts = json.loads((tmp_path / "run.json").read_bytes())
    assert (facts["seed"], facts["versions"]["numpy"]) == (7, np.__version__)
    assert facts["parameters"]["beliefs.width"] == 0.75
    times = sf.recordings(tmp_path)["(time)"]
    costs = dict(zip(times.columns, times.values.min(0), strict=True))
    assert costs["beliefs"] > costs["handover"] > 0


def test_names_stay_text_and_the_users_code_is_not_needed_again(page, tmp_path):
    folder = tmp_path / "<b>'run\""
    sf.run(marked(), Corridor(), ticks=600, out=folder)
    (folder / "report.html").unlink()
    assert sf.report(str(folder)) == folder / "report.html"
    assert {f"_it: {MARKUP}", f"{MARKUP} (_it.y)"} <= {*open_report(page, folder)}
    assert page.locator("h1").inner_text() == folder.name
    assert page.locator("b, script").count() == 0
    for caption, names in ((f"_it: {MARKUP}", {MARKUP, "_b"}), ("Time in each node", {"_it"})):
        address = page.get_by_alt_text(caption, exact=True).first.get_attribute("src")
        chart = ElementTree.fromstring(base64.b64decode(address.partition(",")[2]))
        assert names <= {*chart.itertext()}


def test_without_graphviz_the_page_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    sf.run(marked(), Corridor(), ticks=0, out=tmp_path)
    assert "This needs pygraphviz" in (tmp_path / "report.html").read_text("utf-8")


def test_a_view_that_fails_does_not_lose_the_run(tmp_path, caplog):
    class Broken(Marked):
        def views(self):
            self.y[0] = 5

    assert sf.run(marked(Broken), Corridor(), ticks=9, out=tmp_path).ticks == 9
    assert "_it.views: ValueError: assignment destination is read-only" in caplog.text


def test_a_run_whose_node_fails_can_still_be_reported(tmp_path):
    class Doomed(Marked):
        count = sf.State("int64[]", learned=True)

        def step(self):
            self.count += 1
            assert self.count < 20

    with pytest.raises(sf.FlowError, match="at tick 19"):
        sf.run(marked(Doomed), Corridor(), out=tmp_path)
    assert json.loads((tmp_path / "run.json").read_bytes())["episodes"][0]["returns"] == [5] * 3


def test_a_picture_on_any_scale_runs_from_black_to_white():
    assert {*as_rgb(1000 + np.eye(3)).flat} == {*as_rgb(1e-6 * np.eye(3)).flat} == {0, 255}


def test_only_a_declared_port_can_be_charted():
    with pytest.raises(sf.FlowError, match="has no 'yy' to chart"):

        class Misspelt(Marked):
            charted: ClassVar = {"yy": "Output"}


@pytest.mark.parametrize("name", ["run.json", "views.npz", "recordings/index.json"])
def test_a_damaged_folder_gets_a_clear_error(name, tmp_path):
    with pytest.raises(sf.FlowError, match="not a run's folder"):
        sf.report(tmp_path)
    sf.run(marked(), Corridor(), ticks=1, out=tmp_path)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:40])
    with pytest.raises(sf.FlowError, match=f"{Path(name).name} cannot be read"):
        sf.report(tmp_path)
