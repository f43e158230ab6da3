"""The component types and graphs that can be named: installed ones, and the caller's."""

import inspect
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path

from ..authoring.component import Component
from ..errors import FlowError, blaming, suggest


@cache
def _installed(group: str) -> dict[str, list[EntryPoint]]:
    found: dict[str, list[EntryPoint]] = {}
    for point in entry_points(group=f"sapience_flow.{group}"):
        found.setdefault(point.name, []).append(point)
    return found


def _load(group: str, name: str) -> object:
    first, *others = points = _installed(group)[name]
    if any(other.value != first.value for other in others):
        offers = " and ".join(sorted(point.value for point in points))
        raise FlowError(f"'{name}' is installed twice, as {offers}. Uninstall one.")
    with blaming(f"The plug-in {first.value} does not load"):
        return first.load()


def register_bodies(namespace: str) -> None:
    """Import the package, if one is installed, that registers a Gymnasium namespace's bodies."""
    if namespace in _installed("bodies"):
        _load("bodies", namespace)


def graph_names() -> list[str]:
    return sorted(_installed("graphs"))


def find_graph(name: str | Path, folder: Path) -> Path:
    """A file, relative to `folder`, or else an installed graph of that name."""
    try:
        if (folder / name).is_file():
            return folder / name
    except OSError, ValueError:
        raise FlowError(f"{name!r:.60} is not a path. Read text with sf.parse_graph.") from None
    if name in graph_names():
        package = _load("graphs", str(name))
        return Path(next(iter(getattr(package, "__path__", ".")))) / f"{name}.yaml"
    nearby = (str(Path(name).parent / file.name) for file in (folder / name).parent.glob("*.y*ml"))
    hint = suggest(name, [*graph_names(), *nearby])
    raise FlowError(f"'{name}' is neither a file nor an installed graph. {hint}")


class Catalogue:
    """Component types by name. The caller's own come before installed ones."""

    def __init__(self, components: Iterable[type[Component]] = ()) -> None:
        self.own: dict[str, type[Component]] = {}
        for component in components if isinstance(components, Iterable) else [components]:
            self.add(component)

    def add(self, component: type[Component]) -> str:
        name = _require_component(component).__name__
        known = self.own.setdefault(name, component)
        if known is not component:
            # A notebook's cell that runs again makes a new class, which replaces the old one.
            current = getattr(sys.modules.get(known.__module__), name, None)
            if known.__module__ != component.__module__ or current not in (known, component):
                raise FlowError(f"Two different component types are named {name}. Rename one.")
            self.own[name] = current
        return name

    def names(self) -> list[str]:
        return sorted({*self.own, *_installed("components")})

    def __getitem__(self, name: str) -> type[Component]:
        if name in self.own:
            return self.own[name]
        if name in _installed("components"):
            return _require_component(_load("components", name))
        raise FlowError(
            f"There is no component type '{name}'. {suggest(name, self.names())} "
            "Pass your own as components=[...], or with --components FILE."
        )


def _require_component(candidate: object) -> type[Component]:
    if not (inspect.isclass(candidate) and issubclass(candidate, Component)):
        raise FlowError(f"{candidate!r} is not a subclass of sf.Component.")
    return candidate
