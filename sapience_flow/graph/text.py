"""YAML in and out. Every string that is read remembers where it was written."""

import io
from typing import Any, Self

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from ..errors import GraphError, Place, Problem

FILE_BYTES = 8_000_000
NESTING = 64
VALUES = 1_000_000
"""The most in one file, once its aliases are expanded."""
PROBLEMS = 50
"""Checking stops after finding this many faults."""


class Text(str):
    """A string and its place."""

    place: Place

    @classmethod
    def at(cls, place: Place, text: str) -> Self:
        made = cls(text)
        made.place = place
        return made


def place_of(value: object) -> Place:
    """Where a string, or the first entry of a list or mapping, was written."""
    if isinstance(value, dict | list) and value:
        return place_of(next(iter(value)))
    return value.place if isinstance(value, Text) else Place("")


def key_in(mapping: dict[str, Any], name: str) -> str:
    """The mapping's own copy of a key, which knows its place."""
    return next((key for key in mapping if key == name), name)


class Problems(list[Problem]):
    """The faults found so far."""

    def add(self, at: object, subject: str, message: str) -> None:
        self.append(Problem(place_of(at), str(subject), message))
        if len(self) >= PROBLEMS:
            raise GraphError(self)

    def raise_any(self) -> None:
        if self:
            raise GraphError(self)


def read_yaml(source: str | bytes, file: str, problems: Problems) -> Any:
    """YAML 1.2 as plain values. Keys are always text, and tags build nothing."""
    if len(source) > FILE_BYTES:
        message = f"It is over {FILE_BYTES:,} bytes, the limit for a graph file."
        raise GraphError([Problem(Place(file), "", message)])
    yaml = YAML(typ="safe", pure=True)
    yaml.max_depth = NESTING
    try:
        root = yaml.compose(source)
        if root is None:
            return None
        _count_values(root, file, {}, 0)
        return _Reader(yaml, file, problems).value(root)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        message = " ".join(filter(None, (error.context, error.problem)))
        if "'\\t'" in message:
            message = "found a tab. Indent with spaces"
        elif "\xa0" in (source if isinstance(source, str) else source.decode(errors="ignore")):
            message += ". The file has non-breaking spaces: replace them with plain ones"
        elif "flow" in message:
            message += ". Inside { } or [ ], put quotes around text such as 'float32[4]'"
        place = Place(file, mark.line + 1 if mark else 0)
        raise GraphError([*problems, Problem(place, "not valid YAML", f"{message}.")]) from None
    except YAMLError as error:
        message = f"{str(error).splitlines()[0]}. Save it as UTF-8."
        raise GraphError([Problem(Place(file), "not readable as text", message)]) from None


def write_yaml(data: object) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = None
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.width = 100
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.dump(_plain(data), stream := io.StringIO())
    return stream.getvalue()


def _plain(data: object) -> object:
    if isinstance(data, dict):
        return {str(key): _plain(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_plain(item) for item in data]
    return str(data) if isinstance(data, str) else data


def _count_values(node: Node, file: str, counted: dict[int, int], depth: int) -> int:
    """How many values a node expands to, refusing aliases that loop or multiply past the limit."""
    if id(node) not in counted:
        children = node.value if isinstance(node, SequenceNode) else []
        if isinstance(node, MappingNode):
            children = [value for _, value in node.value]
        size = 1
        if depth <= NESTING:
            size += sum(_count_values(child, file, counted, depth + 1) for child in children)
        if depth > NESTING or size > VALUES:
            message = f"This expands past {VALUES:,} values or {NESTING} levels."
            raise GraphError([Problem(Place(file, node.start_mark.line + 1), "", message)])
        counted[id(node)] = size
    return counted[id(node)]


class _Reader:
    def __init__(self, yaml: YAML, file: str, problems: Problems) -> None:
        self.yaml, self.file, self.problems = yaml, file, problems

    def text(self, node: Node) -> Text:
        return Text.at(Place(self.file, node.start_mark.line + 1), str(node.value))

    def value(self, node: Node) -> Any:
        if isinstance(node, MappingNode):
            return self.mapping(node)
        if isinstance(node, SequenceNode):
            return [self.value(item) for item in node.value]
        tag = str(node.tag).removeprefix("tag:yaml.org,2002:")
        if tag in ("null", "bool", "int", "float"):
            try:
                return self.yaml.constructor.construct_object(node)
            except ValueError, KeyError, IndexError:
                self.problems.add(self.text(node), node.value, f"This is not a valid {tag}.")
        elif tag not in ("str", "timestamp", "value"):
            self.problems.add(self.text(node), tag, "A graph file has no tags. Remove it.")
        return self.text(node)

    def mapping(self, node: MappingNode) -> dict[str, Any]:
        own: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key = self.text(key_node)
            if isinstance(key_node, MappingNode | SequenceNode):
                self.problems.add(key, "", "A key must be a name, not a list or a mapping.")
            elif key in own:
                lines = f"lines {place_of(key_in(own, key)).line} and {key.place.line}"
                self.problems.add(key, key, f"This is written twice, on {lines}. Keep one.")
            else:
                own[key] = self.value(value_node)
        marker, merged = key_in(own, "<<"), own.pop("<<", [])
        for mapping in merged if isinstance(merged, list) else [merged]:
            if isinstance(mapping, dict):
                own |= {key: value for key, value in mapping.items() if key not in own}
            else:
                self.problems.add(marker, "<<", "Only a mapping can be merged. Name its anchor.")
        return own
