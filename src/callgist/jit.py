"""The one way that kernels are compiled: serial, free of the GIL, and cached on disk."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use vector instructions. Infinities keep their meaning, as log(0) needs.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}
_IMPORT = re.compile(r"^from (callgist[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_ROOT = Path(__file__).parent.parent


class _Notice(event.Listener):
    """Says why the first run is slow. Loading a cached kernel is not a compile event."""

    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and sys.stderr and started.data["dispatcher"].py_func.__module__.startswith("callgist."):
            self.told = True
            print("Compiling for this machine. It takes up to a minute, once.", file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Notice())


@cache
def _source_digest(module: str) -> str:
    """Hash a module's source, with that of every module of ours that it imports, however indirectly."""
    place = _ROOT.joinpath(*module.split("."))
    path = place / "__init__.py" if place.is_dir() else place.with_suffix(".py")
    source = path.read_text("utf-8") if path.is_file() else ""
    imported = [
        name
        for parent, names in _IMPORT.findall(source)
        for name in (parent, *(f"{parent}.{child}" for child in re.findall(r"\b[a-z_]+\b", names)))
    ]
    return hashlib.sha256("".join([source, *map(_source_digest, imported)]).encode()).hexdigest()[:12]


def inner(function: Function) -> Function:
    """Compile a step that only kernels call. It is cached as part of them."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use."""
    # Numba checks its cache against the kernel's own file alone, though it bakes in constants and steps from others.
    # It names the cache after the function, so a name that covers those files can never find stale code.
    function.__qualname__ += f"_{_source_digest(function.__module__)}"
    uncached: Any = numba.njit(**_OPTIONS)(function)
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # No cache folder can be written.
        return cast(Function, uncached)

    @wraps(function)
    def run(*arguments: Any) -> Any:
        nonlocal compiled
        try:
            return compiled(*arguments)
        except Exception:  # A damaged cache can raise anything. An error of the kernel's own is raised again below.
            with suppress(Exception):
                compiled.recompile()  # This empties the cache, for the next run to fill.
            compiled = uncached
            return uncached(*arguments)

    return cast(Function, run)
