"""An object with the user's own code in it, for a process that may not have their files."""

import linecache
import pickle
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.abc import SourceLoader
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_loader
from types import FunctionType
from typing import Any, cast

lazy import cloudpickle

from .sources import Sources


@dataclass(eq=False)
class Parcel(SourceLoader):
    """Code goes as it is in memory where it can. What is imported by name comes from `texts`."""

    pickled: bytes
    files: Mapping[str, str]
    """Of each module."""
    texts: Mapping[str, str]
    """Of each file, and each cell of a notebook."""

    @classmethod
    def of(cls, content: object, sources: Sources) -> Parcel:
        modules = [sys.modules[name] for name in sources.files if name in sys.modules]
        try:
            with ExitStack() as registered:
                for module in modules:
                    if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                        cloudpickle.register_pickle_by_value(module)
                        registered.callback(cloudpickle.unregister_pickle_by_value, module)
                pickled = cloudpickle.dumps(content)
        except TypeError, pickle.PicklingError:  # A module holds a lock, say.
            pickled = cloudpickle.dumps(content)
        functions = (f for f in sources.reached if isinstance(f, FunctionType))
        cells = {function.__code__.co_filename for function in functions}
        texts = {cell: "".join(linecache.getlines(cell)) for cell in cells} | sources.texts
        files = {name: file for name, file in sources.files.items() if name != "__main__"}
        return cls(pickled, files, texts)

    @contextmanager
    def opened(self) -> Iterator[Any]:
        for file, text in self.texts.items():  # Kernels are compiled from their text.
            linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
        for name in self.files:  # A worker may have an earlier edition.
            sys.modules.pop(name, None)
        sys.meta_path.insert(0, self)
        try:
            yield pickle.loads(self.pickled)
        finally:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        if name not in self.files:
            return None
        has_children = any(other.startswith(f"{name}.") for other in self.files)
        return spec_from_loader(
            name, cast(Any, self), is_package=has_children or self.is_package(name)
        )

    def get_filename(self, name: str) -> str:
        return self.files[name]

    def get_data(self, path: str) -> bytes:
        return self.texts[path].encode()
