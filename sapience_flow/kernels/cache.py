"""Where compiled kernels are kept between runs."""

import atexit
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def anchor(name: str) -> Path:
    """An empty source file, beside which numba keeps the machine code of that name.

    The name holds a hash of everything compiled, so the file never has to change.
    """
    path = _folder() / f"{name}.py"
    path.open("a").close()
    return path


@cache
def _folder() -> Path:
    folder = Path(os.environ.get("SAPIENCE_CACHE") or user_cache_path("sapience_flow"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="sapience_flow-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
