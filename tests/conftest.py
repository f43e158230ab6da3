import os
import shutil
import textwrap

import pytest
from hypothesis import settings

from sapience_flow.running.device import gpu_obstacle

lazy from browser import opening

settings.register_profile("project", deadline=None, derandomize=True, database=None)
settings.load_profile("project")


def pytest_configure(config):
    os.environ.setdefault("SAPIENCE_CACHE", str(config.rootpath / ".pytest_cache" / "kernels"))


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and (obstacle := gpu_obstacle()):
        pytest.skip(obstacle)


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=pytest.mark.gpu)])
def device(request):
    return request.param


@pytest.fixture
def page():
    """A tab of headless Chromium."""
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not installed.")
    with opening(chromium) as tab:
        yield tab


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes files into a fresh working folder."""
    monkeypatch.chdir(tmp_path)

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return name

    return write
