"""Follow `extends` and subgraphs through their files, down to one self-contained document."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import FlowError, GraphError, Place, Problem
from . import limits
from .catalogue import find_graph
from .document import FORMAT, Document, read_document
from .overlay import check_new_params, overlay
from .text import FILE_BYTES, Problems, key_in, read_yaml


@dataclass(frozen=True)
class Resolver:
    """Reads graphs that lie relative to `folder`, or none from files if there is no folder."""

    problems: Problems
    folder: Path | None = Path()
    including: tuple[Path | None, ...] = ()
    """The files on the way here, with `None` for each graph written in place."""
    read: dict[Path, Document] = field(default_factory=dict)

    def file(self, name: str | Path) -> Document:
        if self.folder is None:
            raise FlowError("This graph must hold all its parts, and cannot name a file.")
        path = find_graph(name, self.folder)
        if (real := path.resolve()) in self.including:
            chain = (*self.including[self.including.index(real) :], real)
            loop = " -> ".join(file.name for file in chain if file)
            raise FlowError(f"These files include each other: {loop}. Break the loop.")
        if real not in self.read:
            try:
                with path.open("rb") as file:
                    source = file.read(FILE_BYTES + 1)
            except OSError as error:
                raise FlowError(f"Cannot read {path}: {error.strerror}.") from error
            self.read[real] = replace(self.deeper(real), folder=path.parent).text(source, str(path))
        return self.read[real]

    def deeper(self, file: Path | None) -> Resolver:
        if len(self.including) >= limits.INCLUDES:
            raise FlowError(f"Graphs include one another more than {limits.INCLUDES} deep.")
        return replace(self, including=(*self.including, file))

    def text(self, source: str | bytes, file: str) -> Document:
        data = read_yaml(source, file, self.problems)
        if not isinstance(data, dict):
            message = f"This is not a graph. One starts with `format: {FORMAT}`, then `nodes:`."
            raise GraphError([*self.problems, Problem(Place(file, 1), "", message)])
        if "format" not in data:
            self.problems.append(Problem(Place(file, 1), "format", f"Add `format: {FORMAT}`."))
        return self.data(data)

    def data(self, data: dict[str, Any], base: Document | None = None) -> Document:
        """A file's contents, laid over `base` or over what they extend."""
        version = data.get("format", FORMAT)
        if type(version) is not int or version != FORMAT:
            message = f"This version reads format {FORMAT}, not {version!r}. "
            message += "Upgrade it." if type(version) is int else "Write a bare whole number."
            self.problems.add(key_in(data, "format"), "format", message)
            self.problems.raise_any()
        changes = read_document(data, self.problems)
        if data.get("extends") is not None:
            base = self.included(key_in(data, "extends"), data["extends"])
            if base is None:
                raise GraphError(self.problems)
        for name, node in changes.nodes.items():
            if node and "graph" in node:
                inner = self.included(key_in(node, "graph"), node["graph"])
                changes.nodes[name] = node | {"graph": inner} if inner else {"type": None}
        merged = overlay(base or Document(), changes, self.problems)
        if base:
            check_new_params(base, merged, self.problems)
        return merged

    def included(self, key: str, reference: object) -> Document | None:
        """The graph that a key names or holds, unless it cannot be read."""
        try:
            if isinstance(reference, str | Path):
                return self.file(reference)
            if isinstance(reference, dict):
                return self.deeper(None).data(reference)
            if isinstance(reference, Document):
                return reference
            self.problems.add(key, key, "Give the name of a graph, or the path of its file.")
        except GraphError as error:
            self.problems[:] = {*self.problems, *error.problems}
        except FlowError as error:
            self.problems.add(key, key, str(error))
        return None
