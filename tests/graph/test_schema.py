import json
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from sapience_flow.graph.schema import schema

from parts import SMOOTH, Leaky

ROOT = Path(__file__).parents[2]


def accepts(text, *components):
    return Draft7Validator(schema(components)).is_valid(YAML(typ="safe").load(text))


def test_the_published_schema_is_current_and_sound():
    published = json.loads((ROOT / "docs/graph.schema.json").read_bytes())
    assert published == schema(), "Run `make generated`."
    Draft7Validator.check_schema(published)


@pytest.mark.parametrize(
    "file", [*ROOT.glob("graphs/*.yaml"), *ROOT.glob("examples/*.yaml")], ids=lambda f: f.name
)
def test_it_accepts_every_bundled_graph(file):
    assert accepts(file.read_text("utf-8"))


@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        ("format: 1", "format: 2"),
        ("nodes:", "nodez:"),
        ("rate: 0.5", "rate: 5"),
        ("rate: 0.5", "rat: 0.5"),
        ("delay: 1", "delay: -1"),
        ("float32[", "float33["),
        ("signal -> fast.x", "signal fast.x"),
    ],
)
def test_it_finds_faults_in_the_users_own_components_too(sound, faulty):
    text = SMOOTH.replace("$speed", "0.5")
    assert accepts(text, Leaky)
    assert not accepts(text.replace(sound, faulty), Leaky)
