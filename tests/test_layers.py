import ast
from pathlib import Path

import sapience_flow as sf

ROOT = Path(__file__).parent.parent


def nodes_in(folder):
    return [
        node
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
    ]


def imports_in(folder):
    statements = (n for n in nodes_in(folder) if isinstance(n, ast.Import | ast.ImportFrom))
    return {ast.unparse(statement) for statement in statements}


def test_the_engine_does_not_import_what_plugs_into_it():
    assert not [line for line in imports_in("sapience_flow") if "components" in line]


def test_built_in_components_use_only_public_names():
    engine = {line for line in imports_in("components") if "sapience_flow" in line or "..." in line}
    assert engine == {"import sapience_flow as sf"}
    used = [node for node in nodes_in("components") if isinstance(node, ast.Attribute)]
    assert {node.attr for node in used if ast.unparse(node.value) == "sf"} <= {*sf.__all__}
    assert not [node.attr for node in used if node.attr.startswith("_")]
