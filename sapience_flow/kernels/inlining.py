"""Compile a kernel's functions only as far as they need to go to be inlined into it.

Left to itself, numba optimises each one and makes machine code of it, though nothing calls that.
"""

from types import FunctionType, SimpleNamespace
from typing import Any

import numba
from numba.core import codegen, compiler

_Library: Any = codegen.JITCodeLibrary
_Compiler: Any = compiler.Compiler

_INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}


class _Unfinished(_Library):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """Once finished, numba writes into the machine code through this, and there is none."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class _Pipeline(_Compiler):  # type: ignore[misc]
    def compile_extra(self, function: FunctionType) -> Any:
        self.state.library = _Unfinished(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


def inlined(function: FunctionType, options: dict[str, Any]) -> Any:
    return numba.njit(pipeline_class=_Pipeline, **options, **_INNER)(function)
