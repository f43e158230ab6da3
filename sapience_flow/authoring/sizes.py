"""The named sizes of one node, or of one graph's inputs."""

import inspect
from collections.abc import Collection, Iterator, Mapping

from ..errors import FlowError, suggest
from .members import Member
from .types import Size


class UnknownSizeError(Exception):
    """A size was asked for before inference had found it. Inference asks again later."""

    def __init__(self, sizes: Sizes, name: str) -> None:
        self.sizes, self.name = sizes, name


class Sizes(Mapping[str, Size]):
    """Each size is an attribute of `owner` if it has one, and is otherwise free to be inferred.

    `sound` is false if the owner's parameters were at fault, so that nothing can be derived.
    """

    def __init__(self, names: Collection[str], owner: object, *, sound: bool = True) -> None:
        self.names, self.owner, self.sound = names, owner, sound
        self.known: dict[str, Size] = {}

    def is_free(self, name: str) -> bool:
        attribute = inspect.getattr_static(self.owner, name, None)
        return attribute is None or isinstance(attribute, Member) or inspect.isfunction(attribute)

    def __getitem__(self, name: str) -> Size:
        if name not in self.known:
            if name not in self.names:
                raise FlowError(f"No port has a size '{name}'. {suggest(name, self.names)}")
            if self.is_free(name) or not self.sound:
                raise UnknownSizeError(self, name)
            size = getattr(self.owner, name)
            if not hasattr(size, "__index__") or isinstance(size, bool):
                raise FlowError(f"{name} is a size, so it must be a whole number, not {size!r}.")
            self.known[name] = Size.wrap(size)
        return self.known[name]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
