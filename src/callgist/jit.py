"""The one way that kernels are compiled: serial, free of the GIL, and cached on disk."""

import getpass
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums use vector instructions. Infinities keep their meaning, as log(0) needs.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"reassoc", "contract", "nsz"}}


class _Notice(event.Listener):
    """Tells someone at a terminal why the first run is slow. Loading a cached kernel is not a compile event."""

    told = False

    def on_start(self, started: Any) -> None:
        if not self.told and started.data["dispatcher"].py_func.__module__.startswith("callgist."):
            self.told = True
            if sys.stderr and sys.stderr.isatty():
                print("Compiling for this machine. It takes up to a minute, once.", file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Notice())


class _Cache(caching.FunctionCache):
    """Loads machine code without first importing the whole compiler, which would double the time to start."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile a function on first use."""
    compiled: Any = numba.njit(**_OPTIONS)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # Numba can write neither beside the package nor under the home folder.
        if not numba.config.CACHE_DIR and (folder := _private_folder()):  # type: ignore[attr-defined]
            numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = str(folder)  # type: ignore[attr-defined]
            return kernel(function)
    return cast(Function, compiled)


def _private_folder() -> Path | None:
    """Return a temporary folder that only this user can write, since cached kernels are run as code."""
    try:
        owner = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
        folder = Path(tempfile.gettempdir(), f"callgist-kernels-{owner}")
        folder.mkdir(mode=0o700, exist_ok=True)
        found = folder.lstat()
    except OSError:
        return None
    return folder if os.name == "nt" or (found.st_uid == owner and not found.st_mode & 0o077) else None
