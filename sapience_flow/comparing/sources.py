"""The code behind a run: a digest that changes when it is edited, and a parcel that carries it."""

import ast
import hashlib
import linecache
import pickle
import site
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

lazy import cloudpickle

_OURS = __name__.partition(".")[0]


class Parcel(NamedTuple):
    """An object with the user's own code in it, for a process that may not have their files."""

    pickled: bytes
    lines: dict[str, list[str]]

    def open(self) -> Any:
        for file, lines in self.lines.items():  # Kernels are compiled from their text.
            linecache.cache[file] = (sum(map(len, lines)), None, lines, file)
        return pickle.loads(self.pickled)


class Sources:
    """The modules that define some classes and functions, and the user's own that those import."""

    def __init__(self, roots: Iterable[Any]) -> None:
        roots = [base for root in roots for base in getattr(root, "__mro__", [root])]
        self.own: dict[str, ModuleType] = {}
        self.contents: set[bytes] = set()
        for name in {_OURS, *(getattr(root, "__module__", _OURS) for root in roots)}:
            self._add(name, whole=True)
        if any("<locals>" in getattr(root, "__qualname__", "") for root in roots):
            self.contents.add(uuid.uuid4().bytes)  # Its text does not say what it has captured.
        functions = (f for root in roots for f in (root, *vars(root).values()))
        self.cells = {
            function.__code__.co_filename
            for function in functions
            if isinstance(function, FunctionType) and function.__module__ in self.own
        }

    def digest(self) -> str:
        return hashlib.sha256(b"\0".join(sorted(self.contents))).hexdigest()

    def parcel(self, content: object) -> Parcel:
        modules = [module for name, module in self.own.items() if name != "__main__"]
        fresh = [
            m for m in modules if m.__name__ not in cloudpickle.list_registry_pickle_by_value()
        ]
        for module in fresh:
            cloudpickle.register_pickle_by_value(module)
        try:
            pickled = cloudpickle.dumps(content)
        finally:
            for module in fresh:
                cloudpickle.unregister_pickle_by_value(module)
        namespaces = (value for m in self.own.values() for value in vars(m).values())
        files = {f.__code__.co_filename for f in namespaces if isinstance(f, FunctionType)}
        files |= self.cells | {str(_file(module)) for module in self.own.values()}
        return Parcel(pickled, {f: linecache.getlines(f) for f in files if not _is_installed(f)})

    def _add(self, name: str, *, whole: bool) -> None:
        """An installed package counts `whole` if it defines a root, and else by its version."""
        module, top = sys.modules.get(name), name.partition(".")[0]
        if module is None or name in self.own or top in sys.stdlib_module_names - {"__main__"}:
            return
        file = _file(module)
        if top == _OURS or (file and _is_installed(file)):
            version = getattr(sys.modules[top], "__version__", "")
            self.contents.add(_package_digest(name) if whole else f"{top} {version}".encode())
        elif file:
            self.own[name] = module
            self.contents.add(text := Path(file).read_bytes())
            for imported in _imports(text, module) if file.endswith(".py") else ():
                self._add(imported, whole=False)
        elif not hasattr(module, "__path__"):
            self.own[name] = module
            self.contents.add(uuid.uuid4().bytes)  # A notebook's code may be anything by next time.


def _file(module: ModuleType) -> str | None:
    file = getattr(module, "__file__", None)
    return file if file and Path(file).is_file() else None


def _is_installed(file: str) -> bool:
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(Path(file).is_relative_to(folder) for folder in folders)


def _package_digest(name: str) -> bytes:
    """Of all the code in the packages that hold a module, wherever each of them lies."""
    parts = name.split(".")
    holders = (sys.modules[".".join(parts[:n])] for n in range(1, len(parts) + 1))
    folders = {Path(folder) for module in holders for folder in getattr(module, "__path__", ())}
    files = {file for folder in folders for file in folder.rglob("*.py")}
    texts = (file.read_bytes() for file in files or [Path(_file(sys.modules[name]) or "")])
    return hashlib.sha256(b"\0".join(sorted(texts))).digest()


def _imports(text: bytes, module: ModuleType) -> Iterator[str]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
