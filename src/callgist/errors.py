"""The errors and warnings that callgist raises on purpose."""

import importlib
from types import ModuleType


class CallgistError(Exception):
    """A mistake that the user can fix; its message says how."""


class InputError(CallgistError):
    """Input that was refused. The cause never quotes what was said in a call."""

    def __init__(self, cause: str, source: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, source, line)
        self.cause, self.source, self.line = cause, source, line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.source, self.line) if part is not None)
        return f"{place}: {self.cause}" if place else self.cause

    def at(self, source: str | None, line: int | None = None) -> "InputError":
        """Return the same error with whatever it lacked of its place filled in."""
        return type(self)(self.cause, self.source or source, self.line or line)


class NotATranscript(InputError):
    """A file of some other kind. Inside a folder it is passed over, and is no failure."""


class Unreadable(InputError):
    """A file that could not be opened or fetched. It may open another time."""


class ModelError(CallgistError):
    """A model that cannot be loaded, trained or used as asked."""


class UsageError(CallgistError, ValueError):
    """Options that are out of range or contradict each other."""


class CallgistWarning(UserWarning):
    """Something that the user should know, though the work goes on."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which extra brings it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise CallgistError(
            f"This needs callgist's '{extra}' extra ({error.name or module} is missing). "
            f"In a checkout of callgist, run: pip install '.[{extra}]'"
        ) from error
