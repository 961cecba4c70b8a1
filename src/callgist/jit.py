"""The one way that kernels are compiled: serial, free of the GIL, and cached on disk."""

import getpass
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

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
                print(
                    "Compiling for this machine. It takes up to a minute, once.", file=sys.stderr, flush=True
                )

    def on_end(self, _: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Notice())


def kernel(function: Function) -> Function:
    """Compile a function on first use."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # Numba can write neither beside the package nor under the home folder.
        folder = None if numba.config.CACHE_DIR else _private_folder()  # type: ignore[attr-defined]
        if folder is None:
            return cast(Function, numba.njit(**_OPTIONS)(function))
        numba.config.CACHE_DIR = os.environ["NUMBA_CACHE_DIR"] = str(folder)  # type: ignore[attr-defined]
        return kernel(function)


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
