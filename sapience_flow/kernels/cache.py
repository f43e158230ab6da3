"""Where compiled kernels are kept between runs."""

import atexit
import hashlib
import logging
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


def path_for(text: str) -> Path:
    """The anchor of what is compiled from this text: an empty file, named by the text's hash."""
    return cache_folder() / f"kernel_{hashlib.sha256(text.encode()).hexdigest()[:24]}.py"


def announce(title: str, device: str) -> None:
    logging.getLogger("sapience_flow").warning("Compiling %s for the %s (once)", title, device)


@cache
def cache_folder() -> Path:
    folder = Path(os.environ.get("SAPIENCE_CACHE") or user_cache_path("sapience_flow"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        folder = Path(tempfile.mkdtemp(prefix="sapience_flow-"))
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return folder
