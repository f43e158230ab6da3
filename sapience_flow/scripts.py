"""Importing a Python file that the user has named on the command line or in a call."""

import hashlib
import sys
from pathlib import Path
from types import ModuleType

from .errors import FlowError, blaming


def import_file(path: str | Path) -> ModuleType:
    """Run a file as a module. It may import its neighbours, as a script can."""
    file = Path(path).resolve()
    if not file.is_file():
        raise FlowError(f"There is no file '{path}'.")
    module = ModuleType(f"{file.stem}_{hashlib.sha256(bytes(file)).hexdigest()[:8]}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    if str(file.parent) not in sys.path:
        sys.path.append(str(file.parent))
    with blaming(f"{path} does not import"):
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
