"""callgist: why the customer called and what happened, in the call's own words."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from callgist.api import (
        Summaries,
        convert,
        erase,
        evaluate,
        group_reasons,
        iter_calls,
        read_calls,
        redact,
        report,
        stats,
        summarize,
        train,
    )
    from callgist.errors import CallgistError, CallgistWarning, InputError, ModelError, UsageError
    from callgist.model.model import Model
    from callgist.schema.calls import Call, Marks, Utterance, Word
    from callgist.schema.summaries import Summary
    from callgist.settings import Masking, Training

__all__ = [
    "Call", "CallgistError", "CallgistWarning", "InputError", "Marks", "Masking", "Model", "ModelError", "Summaries",
    "Summary", "Training", "UsageError", "Utterance", "Word", "convert", "erase",
    "evaluate", "group_reasons", "iter_calls", "read_calls",
    "redact", "report", "stats", "summarize", "train",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Import on first use, so that `import callgist` is quick."""
    if name in __all__:
        for module in ("errors", "schema.calls", "settings", "schema.summaries", "api"):
            if hasattr(found := import_module(f"callgist.{module}"), name):
                return globals().setdefault(name, getattr(found, name))
    raise AttributeError(f"module 'callgist' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
