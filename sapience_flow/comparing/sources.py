"""The code behind a run, and a digest that changes with it, on disk or in memory."""

import ast
import hashlib
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import decode_source, find_spec, resolve_name
from pathlib import Path
from typing import Any

from .likeness import Likeness

_OURS = __name__.partition(".")[0]


class Sources:
    """Some classes and functions, their modules, and the user's own modules that those import."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.files: dict[str, str] = {}
        self.texts: dict[str, str] = {}
        self.libraries: dict[str, object] = {}
        roots = [*roots]
        bases = (base for root in roots for base in getattr(root, "__mro__", [root]))
        for name in sorted({_OURS, *(getattr(base, "__module__", _OURS) for base in bases)}):
            self._add(name)
            if name not in self.files and name.partition(".")[0] not in sys.stdlib_module_names:
                self.libraries[name] = _package_digest(name)
        likeness = Likeness({*self.files, "__main__"})
        self.memory, self.reached = [*map(likeness.of, roots)], likeness.reached.values()

    def digest(self) -> str:
        texts = {name: self.texts[file] for name, file in self.files.items()}
        everything = sorted(texts.items()), sorted(self.libraries.items()), self.memory
        return hashlib.sha256(repr(everything).encode()).hexdigest()

    def _add(self, name: str) -> None:
        """An installed library counts by when it was installed."""
        parent, top = name.rpartition(".")[0], name.partition(".")[0]
        if name in self.files or top in {*sys.stdlib_module_names, _OURS} - {"__main__"}:
            return
        if parent:
            self._add(parent)
        if (parent and parent not in self.files) or not (file := _file(name)):
            return
        if not file.exists():  # A package with no __init__.py.
            self.files[name], self.texts[str(file)] = str(file), ""
        elif _is_installed(file) or file.suffix != ".py":
            self.libraries.setdefault(name, file.stat().st_mtime_ns)
        else:
            self.files[name], self.texts[str(file)] = str(file), decode_source(file.read_bytes())
            package = name if file.name == "__init__.py" else parent
            for imported in _imports(self.texts[str(file)], package):
                self._add(imported)


def _file(name: str) -> Path | None:
    """Where a module's code is, whether or not it has been imported."""
    if file := getattr(sys.modules.get(name), "__file__", None):
        return Path(file) if Path(file).is_file() else None
    with suppress(ImportError, ValueError, AttributeError):
        if (spec := find_spec(name)) and spec.has_location:
            return Path(str(spec.origin))
        if spec and (folders := [*(spec.submodule_search_locations or ())]):
            return None if _is_installed(Path(folders[0])) else Path(folders[0], "__init__.py")
    return None


def _is_installed(file: Path) -> bool:
    folders = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(map(file.is_relative_to, folders))


def _package_digest(name: str) -> str:
    """Of all the code in the packages that hold a module, wherever each of them lies."""
    parts = name.split(".")
    holders = (sys.modules.get(".".join(parts[:n])) for n in range(1, len(parts) + 1))
    folders = {Path(folder) for module in holders for folder in getattr(module, "__path__", ())}
    files = {file for folder in folders for file in folder.rglob("*.py")} | {_file(name)}
    texts = (file.read_bytes() for file in sorted(filter(None, files)) if file.exists())
    return hashlib.sha256(b"\0".join(texts)).hexdigest()


def _imports(text: str, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))
