"""`functools.cache` with the function's signature kept, so that mypy lets classes be keys."""

from collections.abc import Callable
from functools import cache
from typing import Any, cast


def memoised[Function: Callable[..., Any]](function: Function) -> Function:
    return cast(Function, cache(function))
