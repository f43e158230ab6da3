"""The manual's examples run. A block that opens with a file's name is that file."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
BLOCKS = [
    (path.name, language, text)
    for path, page in sorted(PAGES.items())
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL)
]


@pytest.mark.parametrize(
    "code", [pytest.param(text, id=page) for page, language, text in BLOCKS if language == "python"]
)
def test_an_example_runs(code, write):
    for *_, text in BLOCKS:
        if named := re.match(r"# (\w+\.(?:py|yaml))\n", text):
            write(named[1], text)
    subprocess.run([sys.executable, "-W", "error", write("example.py", code)], check=True)


def test_links_lead_somewhere():
    for path, page in PAGES.items():
        for file, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page):
            target = path.parent / file if file else path
            assert target.exists()
            text = target.read_text("utf-8").lower().replace("`", "") if heading else ""
            assert not heading or f"# {heading.replace('-', ' ')}\n" in text
